tarry_test(autograd_test ON_GPU)
