find_package(Python3 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  return()
endif()

add_test(NAME GpuCheck.Runner COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/runner_test.py)
set_tests_properties(GpuCheck.Runner PROPERTIES TIMEOUT 120
  ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tools/gpu_check:${PROJECT_SOURCE_DIR}/tools/benchmarks)

if(TARRY_EMULATES_CUDA AND TARRY_BUILD_EXAMPLES)
  add_test(NAME GpuCheck.Bundle COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/bundle_test.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(GpuCheck.Bundle PROPERTIES TIMEOUT 900 LABELS cuda-emulated
    ENVIRONMENT TARRY_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel_cache)
endif()
