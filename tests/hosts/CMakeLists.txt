add_executable(trainee programs/trainee.cpp)
target_link_libraries(trainee PRIVATE Tarry::tarry)

tarry_test(hosts_test LABELS sync LIBRARIES tarry_test_support)
add_dependencies(hosts_test trainee tarry_cli)
target_compile_definitions(hosts_test PRIVATE
  TARRY_PROGRAM="$<TARGET_FILE:tarry_cli>" TRAINEE_PROGRAM="$<TARGET_FILE:trainee>")
if(TARGET train_gpt)
  add_dependencies(hosts_test train_gpt)
  target_compile_definitions(hosts_test PRIVATE
    TRAIN_GPT_PROGRAM="$<TARGET_FILE:train_gpt>" TEXT_FILE="${PROJECT_SOURCE_DIR}/examples/gpt.h")
endif()
