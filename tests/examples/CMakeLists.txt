tarry_test(examples_test ON_GPU LIBRARIES tarry_test_support)

if(TARRY_EMULATES_CUDA AND TARGET train_gpt)
  set(test emulated/TrainGpt.HasTheLossesOfTheCpuOnTwoRanks)
  add_test(NAME ${test} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/same_losses_test.sh
    $<TARGET_FILE:tarry_cli> $<TARGET_FILE:train_gpt>)
  set_tests_properties(${test} PROPERTIES
    LABELS cuda-emulated TIMEOUT 900 PROCESSORS 2 ENVIRONMENT "${emulated_environment}")
endif()

if(TARGET train_gpt)
  add_test(NAME TrainGpt.ResumesInEachModeWithTheLossesOfOneRank
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/resume_test.sh $<TARGET_FILE:tarry_cli> $<TARGET_FILE:train_gpt>)
endif()

if(TARGET fashion_mnist)
  add_test(NAME FashionMnist.LearnsMadeUpImages
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fashion_mnist_test.sh $<TARGET_FILE:fashion_mnist>)
endif()

if(TARGET mistakes)
  add_test(NAME Cli.FindsTheMistakesAsItsManualShows
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli_cases_test.sh $<TARGET_FILE_DIR:mistakes>)
endif()
