tarry_test(oracle_test ON_GPU LIBRARIES Tarry::torch tarry_test_support)
target_compile_definitions(oracle_test PRIVATE RECORDED_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/recorded")

set(TARRY_ORACLE_SUITES "*" CACHE STRING "Patterns for the files of tests/oracle/cases to build")
list(TRANSFORM TARRY_ORACLE_SUITES REPLACE ".+" "cases/\\0.cpp" OUTPUT_VARIABLE patterns)
file(GLOB cases CONFIGURE_DEPENDS ${patterns})
target_sources(oracle_test PRIVATE ${cases})

if(NOT TARRY_SANITIZE)
  add_test(NAME Oracle.NoOpIsLeftOut COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/completeness_test.sh
    "$<FILTER:$<TARGET_OBJECTS:tarry_core>,INCLUDE,/(ops|nn/functional)[/.]>" --
    "$<FILTER:$<TARGET_OBJECTS:oracle_test>,INCLUDE,/cases/>" COMMAND_EXPAND_LISTS)
endif()

# record.sh builds it against LibTorch. This is for the lints.
add_library(oracle_record OBJECT EXCLUDE_FROM_ALL record/main.cpp)
target_link_libraries(oracle_record PRIVATE Tarry::torch tarry_internal)
