add_test(NAME Scripts.LayerCheck COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layers_test.sh)

if(TARGET train_gpt)
  add_test(NAME Scripts.BadInput
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/bad_input_test.sh $<TARGET_FILE:train_gpt>)
endif()

add_test(NAME Scripts.Install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh
  ${PROJECT_BINARY_DIR} ${CMAKE_CXX_COMPILER} ${CMAKE_GENERATOR} ${TARRY_HAS_CUDA})
