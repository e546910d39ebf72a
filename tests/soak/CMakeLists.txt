tarry_test(soak_test LABELS soak LIBRARIES tarry_test_support)
