find_package(GTest REQUIRED)
include(GoogleTest)

# tarry_test(NAME [LIBRARIES ...]) builds the sources in this folder into one test program.
function(tarry_test name)
  cmake_parse_arguments(TEST "" "" "LIBRARIES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  # Test bodies are large and run once, so optimising them costs more than it saves.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE tarry tarry_internal GTest::gmock_main ${TEST_LIBRARIES})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300 ENVIRONMENT TARRY_VERIFY=1)
endfunction()

# Each folder with a CMakeLists.txt is one program.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
