add_library(tarry_test_main STATIC main.cpp)
target_compile_options(tarry_test_main PRIVATE -O0)
target_link_libraries(tarry_test_main PRIVATE tarry tarry_internal GTest::gmock)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(tarry_test_support STATIC ${sources})
target_compile_options(tarry_test_support PRIVATE -O0)
target_link_libraries(tarry_test_support PUBLIC tarry tarry_launcher GTest::gtest)
