tarry_test(sync_tests ON_GPU LABELS sync LIBRARIES tarry_test_support)

# An unoptimised library also exports its inline functions.
if(TARRY_SANITIZE)
  return()
endif()
add_test(NAME Sync.NoCallIsLeftOut
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/completeness_test.sh $<TARGET_FILE:tarry>
    $<TARGET_FILE:sync_tests> "$<FILTER:$<TARGET_OBJECTS:sync_tests>,INCLUDE,/(table|quiet)[a-z_]*_test>"
    $<TARGET_OBJECTS:oracle_test>
  COMMAND_EXPAND_LISTS)
set_tests_properties(Sync.NoCallIsLeftOut PROPERTIES LABELS sync)
tarry_label_needs(sync oracle_test)
