find_package(hwy REQUIRED)

add_library(tarry_machine STATIC harness/machine.cpp)
target_link_libraries(tarry_machine PUBLIC tarry tarry_internal GTest::gtest PRIVATE hwy::hwy)
# The same Highway targets as the kernels have.
target_compile_definitions(tarry_machine PRIVATE $<TARGET_PROPERTY:tarry_cpu,INTERFACE_COMPILE_DEFINITIONS>)

tarry_test(kernels_test ON_GPU LIBRARIES tarry_machine)
target_sources(kernels_test PRIVATE harness/op_case.cpp)
