tarry_test(nn_test)
