tarry_test(property_test ON_GPU LABELS sync LIBRARIES tarry_test_support)
