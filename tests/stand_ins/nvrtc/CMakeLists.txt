if(NOT TARRY_EMULATES_CUDA)
  return()
endif()

tarry_stand_in(tarry_stand_in_nvrtc NAME nvrtc SOVERSION 13 SYMBOL_VERSION libnvrtc.so.13
  LIBRARIES ${CMAKE_DL_LIBS})
target_compile_definitions(tarry_stand_in_nvrtc PRIVATE TARRY_REAL_NVRTC="${CUDA_nvrtc_LIBRARY}")
target_include_directories(tarry_stand_in_nvrtc PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# The library carries the files that the host compiler needs, as string literals.
set(embedded ../emulator/kernel_abi.h shim.cuh math.cuh ptx.cuh)
foreach(file IN LISTS embedded)
  file(READ ${file} text)
  cmake_path(GET file FILENAME name)
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "R\"text(@text@)text\"\n" @ONLY)
endforeach()

# A digest of all that shapes a cubin, which goes into the version number.
set(digest "")
foreach(file IN LISTS embedded ITEMS host_compiler.cpp ../emulator/image.cpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  string(MD5 digest "${digest}${text}")
endforeach()
set_property(SOURCE host_compiler.cpp PROPERTY COMPILE_DEFINITIONS TARRY_SHIM_DIGEST="${digest}")
