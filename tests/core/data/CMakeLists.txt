tarry_test(data_test ON_GPU LABELS sync LIBRARIES tarry_test_support)
