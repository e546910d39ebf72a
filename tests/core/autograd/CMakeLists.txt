tarry_test(autograd_test)
