tarry_test(cpu_test LIBRARIES tarry_machine)
