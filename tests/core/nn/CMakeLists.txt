tarry_test(nn_test ON_GPU)
