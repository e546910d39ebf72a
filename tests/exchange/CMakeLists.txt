tarry_test(exchange_test LIBRARIES Tarry::torch)
target_compile_definitions(exchange_test PRIVATE SAMPLE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/samples")

# For exchange.sh, which also builds it against LibTorch.
add_executable(exchange_samples EXCLUDE_FROM_ALL program/main.cpp samples.cpp)
tarry_compile_as_test(exchange_samples)
target_link_libraries(exchange_samples PRIVATE Tarry::torch tarry_internal)
