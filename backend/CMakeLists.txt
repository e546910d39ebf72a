find_library(TARRY_DW_LIBRARY dw REQUIRED)
tarry_part(tarry_backend FLAT LIBRARIES ${TARRY_DW_LIBRARY} ${CMAKE_DL_LIBS})
# The module uses the library's private interfaces, so only the same version will do.
set(gpu_module libtarry_cuda-${PROJECT_VERSION})
set_source_files_properties(gpu.cpp PROPERTIES
  COMPILE_DEFINITIONS TARRY_GPU_MODULE="${gpu_module}.so")

file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part IN LISTS parts)
  cmake_path(GET part PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
