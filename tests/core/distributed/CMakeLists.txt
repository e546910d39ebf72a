tarry_test(distributed_tests ON_GPU LABELS sync LIBRARIES tarry_test_support)
