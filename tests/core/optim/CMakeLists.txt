tarry_test(optim_test ON_GPU)
target_compile_definitions(optim_test PRIVATE SAMPLES_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/samples")

# The samples come from building it against LibTorch. This is for the lints.
add_library(optim_samples OBJECT EXCLUDE_FROM_ALL samples/write.cpp)
target_link_libraries(optim_samples PRIVATE Tarry::torch)
