tarry_test(tools_test LIBRARIES tarry_inspect tarry_test_support)
add_dependencies(tools_test tarry_cli)
target_compile_definitions(tools_test PRIVATE
  TARRY_PROGRAM="$<TARGET_FILE:tarry_cli>" TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
