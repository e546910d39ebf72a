if(NOT TARRY_EMULATES_CUDA)
  return()
endif()

add_executable(stand_ins_test kernels_test.cpp runtime_test.cpp)
target_compile_options(stand_ins_test PRIVATE -O0)
target_link_libraries(stand_ins_test PRIVATE
  tarry_emulator tarry_stand_in_cudart tarry_stand_in_nvrtc GTest::gmock_main)
gtest_discover_tests(stand_ins_test DISCOVERY_MODE PRE_TEST PROPERTIES
  TIMEOUT 120 LABELS cuda-emulated ENVIRONMENT LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/stand_ins)
