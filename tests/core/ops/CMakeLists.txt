tarry_test(ops_test)
