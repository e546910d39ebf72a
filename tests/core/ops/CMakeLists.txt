tarry_test(ops_test ON_GPU)
