if(NOT TARRY_EMULATES_CUDA)
  return()
endif()

add_executable(stand_in_libraries_test cublas_lt_test.cpp nccl_test.cpp)
target_compile_options(stand_in_libraries_test PRIVATE -O0)
target_include_directories(stand_in_libraries_test SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
target_link_libraries(stand_in_libraries_test PRIVATE tarry_emulator tarry_stand_in_cudart
  tarry_stand_in_cublas_lt tarry_stand_in_nccl tarry_test_support GTest::gmock_main)
gtest_discover_tests(stand_in_libraries_test DISCOVERY_MODE PRE_TEST
  PROPERTIES TIMEOUT 120 LABELS cuda-emulated)
