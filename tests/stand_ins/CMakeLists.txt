# Stand-ins for NVIDIA's libraries. Code that was linked against the real ones runs on an emulated
# GPU when LD_LIBRARY_PATH names build/stand_ins.
if(NOT TARRY_EMULATES_CUDA)
  return()
endif()

add_custom_target(tarry_stand_ins)

# A library of build/stand_ins. The folder may be copied elsewhere, and nothing in it is unloaded,
# since the emulator's thread may be running its code.
function(tarry_stand_in_library target)
  add_library(${target} SHARED ${ARGN})
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:-z,defs)
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand_ins BUILD_RPATH_USE_ORIGIN ON)
  add_dependencies(tarry_stand_ins ${target})
endfunction()

# tarry_stand_in(TARGET NAME cudart SOVERSION 13 [SYMBOL_VERSION libcudart.so.13] [LIBRARIES ...])
# builds the sources in this folder into libNAME.so.SOVERSION. SYMBOL_VERSION is what `objdump -T`
# shows for the real library's functions, unless that is "Base".
function(tarry_stand_in target)
  cmake_parse_arguments(STAND_IN "" "NAME;SOVERSION;SYMBOL_VERSION" "LIBRARIES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  tarry_stand_in_library(${target} ${sources})
  target_link_libraries(${target} PRIVATE tarry_emulator ${STAND_IN_LIBRARIES})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${STAND_IN_NAME} SUFFIX .so.${STAND_IN_SOVERSION})

  set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
  file(CONFIGURE OUTPUT ${exports} CONTENT "${STAND_IN_SYMBOL_VERSION} { global: *; local: _Z*; };\n")
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports})
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${exports})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS emulator/*.cpp)
tarry_stand_in_library(tarry_emulator ${sources})
target_include_directories(tarry_emulator PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(tarry_emulator SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(tarry_emulator PUBLIC Threads::Threads PRIVATE ${CMAKE_DL_LIBS})
