# A project of its own that uses an installed Tarry.
#
#   cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
#   PREFIX/bin/tarry launch -n 2 -- build/fit_line
cmake_minimum_required(VERSION 3.16)
project(FitLine LANGUAGES CXX)

find_package(Tarry 0.1 REQUIRED)

add_executable(fit_line fit_line.cpp)
target_link_libraries(fit_line PRIVATE Tarry::tarry)
