tarry_test(user_ops_test)
