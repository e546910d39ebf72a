tarry_test(ir_tests)
target_compile_definitions(ir_tests PRIVATE SCHEMAS_FILE="${CMAKE_CURRENT_SOURCE_DIR}/schemas.txt")
