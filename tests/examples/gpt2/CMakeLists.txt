if(NOT TARGET finetune_gpt2)
  return()
endif()

tarry_test(gpt2_test LIBRARIES gpt2_example)

add_executable(make_tiny_gpt2 maker/main.cpp)
target_compile_options(make_tiny_gpt2 PRIVATE -O0)
target_link_libraries(make_tiny_gpt2 PRIVATE gpt2_example tarry_internal)

add_test(NAME FinetuneGpt2.MatchesPyTorchInEachModeAndRefusesBadInput
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/finetune_test.sh
    $<TARGET_FILE:tarry_cli> $<TARGET_FILE:finetune_gpt2> $<TARGET_FILE:make_tiny_gpt2>)
