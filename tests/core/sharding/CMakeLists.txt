tarry_test(sharding_tests ON_GPU LIBRARIES tarry_test_support)
target_compile_definitions(sharding_tests PRIVATE SAMPLES_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/samples")
