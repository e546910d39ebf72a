tarry_test(c10d_test ON_GPU LABELS sync LIBRARIES tarry_test_support)
