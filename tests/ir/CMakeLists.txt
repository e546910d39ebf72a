tarry_test(ir_tests)
