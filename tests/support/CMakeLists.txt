file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tarry_test_support STATIC ${sources})
target_compile_options(tarry_test_support PRIVATE -O0)
target_link_libraries(tarry_test_support PUBLIC tarry_launcher GTest::gtest)
