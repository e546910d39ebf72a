tarry_test(runtime_tests)
