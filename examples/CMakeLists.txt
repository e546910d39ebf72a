# The examples see only the public headers.
function(tarry_example source library)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${library})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endfunction()

tarry_example(train_gpt.cpp Tarry::tarry)
tarry_example(count_gpus.cpp Tarry::tarry)
tarry_example(mistakes.cpp Tarry::tarry)
tarry_example(standalone/fit_line.cpp Tarry::tarry)
tarry_example(fashion_mnist.cpp Tarry::torch)
