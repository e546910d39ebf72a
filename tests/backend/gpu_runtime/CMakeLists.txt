# These tests open the GPU themselves, each in processes of its own.
tarry_test(gpu_runtime_test EMULATED_ONLY OWN_MAIN LIBRARIES tarry_test_support GTest::gmock_main)
