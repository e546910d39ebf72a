if(NOT TARRY_HAS_CUDA)
  return()
endif()

# NVRTC compiles device/ at run time, so the module carries its text.
file(GLOB device_files CONFIGURE_DEPENDS device/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${device_files})
set(entries "")
foreach(file IN LISTS device_files)
  cmake_path(GET file FILENAME name)
  file(READ ${file} text)
  string(APPEND entries "{\"${name}\", R\"header(${text})header\"},\n")
endforeach()
file(CONFIGURE OUTPUT device_headers.inc CONTENT "@entries@" @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tarry_cuda MODULE ${sources})
target_precompile_headers(tarry_cuda REUSE_FROM tarry_headers)
target_include_directories(tarry_cuda PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tarry_cuda PRIVATE
  tarry tarry_internal CUDA::cudart CUDA::cublasLt CUDA::nvrtc Tarry::nccl ${CMAKE_DL_LIBS})
# A run path, unlike the older kind, yields to LD_LIBRARY_PATH.
target_link_options(tarry_cuda PRIVATE LINKER:--enable-new-dtags)
set_target_properties(tarry_cuda PROPERTIES
  PREFIX "" OUTPUT_NAME ${gpu_module} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  CXX_VISIBILITY_PRESET hidden INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS tarry_cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
