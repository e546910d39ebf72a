add_test(NAME Scripts.LayerCheck COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layers_test.sh)

if(TARGET train_gpt)
  add_test(NAME Scripts.BadInput
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/bad_input_test.sh $<TARGET_FILE:train_gpt>)
endif()

add_test(NAME Scripts.Install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh
  ${PROJECT_BINARY_DIR} ${CMAKE_CXX_COMPILER} ${CMAKE_GENERATOR} ${TARRY_HAS_CUDA})

find_package(Python3 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME Scripts.Bench COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/bench_test.py)
  set_tests_properties(Scripts.Bench PROPERTIES
    ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tools/benchmarks)
endif()
