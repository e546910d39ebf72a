tarry_test(ops_test ON_GPU LIBRARIES Tarry::torch)
