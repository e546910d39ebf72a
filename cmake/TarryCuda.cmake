# Sets TARRY_HAS_CUDA if the GPU module can be built, and then gives CUDA::* and Tarry::nccl.
set(TARRY_HAS_CUDA OFF)
if(NOT TARRY_CUDA)
  return()
endif()

find_package(CUDAToolkit 13 QUIET)
if(NOT CUDAToolkit_FOUND)
  message(STATUS "Building without the GPU back end: no CUDA 13 toolkit (set CUDAToolkit_ROOT)")
  return()
endif()

find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${NCCL_ROOT}/include ${CUDAToolkit_INCLUDE_DIRS})
find_library(NCCL_LIBRARY NAMES nccl libnccl.so.2 HINTS ${NCCL_ROOT}/lib ${CUDAToolkit_LIBRARY_DIR})
if(NOT NCCL_INCLUDE_DIR OR NOT NCCL_LIBRARY)
  message(STATUS "Building without the GPU back end: no NCCL (set NCCL_ROOT)")
  return()
endif()

add_library(Tarry::nccl UNKNOWN IMPORTED)
set_target_properties(Tarry::nccl PROPERTIES
  IMPORTED_LOCATION ${NCCL_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${NCCL_INCLUDE_DIR})
set(TARRY_HAS_CUDA ON)
