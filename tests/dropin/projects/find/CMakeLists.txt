# A LibTorch project, with no word of Tarry. PROGRAMS names the folder of its sources.
cmake_minimum_required(VERSION 3.18)
project(dropin CXX)

find_package(Torch REQUIRED)
set(CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS} ${TORCH_CXX_FLAGS}")

file(GLOB sources "${PROGRAMS}/*.cpp")
foreach(source IN LISTS sources)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_link_libraries(${name} "${TORCH_LIBRARIES}")
  set_property(TARGET ${name} PROPERTY CXX_STANDARD 17)
endforeach()
