# Compiler settings, and the functions that declare the parts of the library.

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
  if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER "")
  endif()
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -g1 $<$<BOOL:${TARRY_WERROR}>:-Werror>)

# What code that includes Tarry's private headers needs.
add_library(tarry_internal INTERFACE)
target_include_directories(tarry_internal INTERFACE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/ir/include ${PROJECT_SOURCE_DIR}/core/include)
target_link_libraries(tarry_internal INTERFACE fmt::fmt Threads::Threads)

# tarry_part(NAME [FLAT] [LIBRARIES ...]) compiles the sources in and below this folder (with FLAT,
# only in it) into libtarry. Tests may also link a part alone.
function(tarry_part name)
  cmake_parse_arguments(PART "FLAT" "" "LIBRARIES" ${ARGN})
  if(PART_FLAT)
    file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  else()
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  endif()
  add_library(${name} OBJECT ${sources})
  target_compile_options(${name} PRIVATE -fno-semantic-interposition)
  target_precompile_headers(${name} REUSE_FROM tarry_headers)
  target_link_libraries(${name} PUBLIC tarry_internal ${PART_LIBRARIES})
  target_link_libraries(tarry PRIVATE $<BUILD_INTERFACE:${name}>)
endfunction()
