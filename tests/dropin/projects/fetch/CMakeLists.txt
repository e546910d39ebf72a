# Builds Tarry as part of a project. REPOSITORY is its git URL, and PROGRAM a LibTorch source file.
cmake_minimum_required(VERSION 3.25)
project(fetch CXX)

include(FetchContent)
FetchContent_Declare(Tarry GIT_REPOSITORY "${REPOSITORY}" GIT_TAG main)
FetchContent_MakeAvailable(Tarry)

add_executable(program "${PROGRAM}")
target_link_libraries(program PRIVATE Tarry::torch)
