if(TARRY_SANITIZE)
  return()
endif()

add_test(NAME DropIn.Package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package_test.sh
  ${PROJECT_BINARY_DIR} ${CMAKE_CXX_COMPILER} ${CMAKE_GENERATOR})
add_test(NAME DropIn.FetchContent COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fetch_test.sh
  ${CMAKE_CXX_COMPILER} ${CMAKE_GENERATOR})
set_tests_properties(DropIn.Package DropIn.FetchContent PROPERTIES
  LABELS dropin PROCESSORS 2 TIMEOUT 1800)
tarry_label_needs(dropin tarry tarry_cli)
if(TARGET tarry_cuda)
  tarry_label_needs(dropin tarry_cuda)
endif()
