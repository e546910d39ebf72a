find_package(hwy REQUIRED)

tarry_test(cpu_test LIBRARIES hwy::hwy)
# The same Highway targets as the kernels have.
target_compile_definitions(cpu_test PRIVATE $<TARGET_PROPERTY:tarry_cpu,INTERFACE_COMPILE_DEFINITIONS>)
