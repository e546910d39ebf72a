tarry_test(serialize_test)
