# Tarry::torch: the library under LibTorch's headers. They and find_package(Torch) install to a
# prefix of their own, PREFIX/tarry-torch, so that they shadow no real LibTorch by accident.

set(torch_source ${PROJECT_SOURCE_DIR}/core/libtorch)
set(torch_generated ${PROJECT_BINARY_DIR}/libtorch)

file(STRINGS ${torch_source}/headers.txt headers)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${torch_source}/headers.txt)
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT ${torch_generated}/${header} CONTENT "#include <torch/torch.h>\n")
endforeach()

add_library(tarry_torch INTERFACE)
add_library(Tarry::torch ALIAS tarry_torch)
set_target_properties(tarry_torch PROPERTIES EXPORT_NAME torch)
target_link_libraries(tarry_torch INTERFACE tarry)
target_include_directories(tarry_torch INTERFACE
  $<BUILD_INTERFACE:${torch_source}>
  $<BUILD_INTERFACE:${torch_generated}>
  $<INSTALL_INTERFACE:tarry-torch/include>)

install(TARGETS tarry_torch EXPORT Tarry)
install(DIRECTORY ${torch_source}/ ${torch_generated}/ DESTINATION tarry-torch/include
  PATTERN headers.txt EXCLUDE)

# find_package(Torch X.Y) asks for a version of LibTorch.
file(STRINGS ${torch_source}/torch/torch.h torch_version REGEX "^#define TORCH_VERSION \"")
string(REGEX MATCH "[0-9.]+" torch_version "${torch_version}")
configure_file(${CMAKE_CURRENT_LIST_DIR}/TorchConfig.cmake.in torch_package/TorchConfig.cmake @ONLY)
write_basic_package_version_file(torch_package/TorchConfigVersion.cmake
  VERSION ${torch_version} COMPATIBILITY AnyNewerVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/torch_package/ DESTINATION tarry-torch/share/cmake/Torch)
