find_library(TARRY_DW_LIBRARY dw REQUIRED)
tarry_part(tarry_backend FLAT LIBRARIES ${TARRY_DW_LIBRARY})

file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part IN LISTS parts)
  cmake_path(GET part PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
