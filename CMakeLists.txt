cmake_minimum_required(VERSION 3.25)
project(Tarry VERSION 0.1.0 LANGUAGES C CXX)

option(TARRY_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TARRY_BUILD_EXAMPLES "Build the examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(TARRY_CUDA "Build the GPU back end, if CUDA and NCCL are found" ON)
option(TARRY_WERROR "Treat warnings as errors" OFF)
set(TARRY_SANITIZE "" CACHE STRING "A sanitizer to build with: thread, or address (with UBSan)")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(TarryTargets)
include(TarrySanitize)
include(TarryPrecompile)
include(TarryCuda)

find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
tarry_precompile(tarry_headers)

add_library(tarry SHARED)
add_library(Tarry::tarry ALIAS tarry)
target_compile_features(tarry PUBLIC cxx_std_17)
# Line tables, so that errors can name the user's source lines.
target_compile_options(tarry INTERFACE $<$<NOT:$<CONFIG:Debug,RelWithDebInfo>>:-g1>)
target_include_directories(tarry INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/ir/include>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/core/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_options(tarry PRIVATE LINKER:-Bsymbolic-functions)
set_target_properties(tarry PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

add_subdirectory(ir)
add_subdirectory(backend)
add_subdirectory(core)
add_subdirectory(tools)
include(TarryInstall)

if(TARRY_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(TARRY_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
