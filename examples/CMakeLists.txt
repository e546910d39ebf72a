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

find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(pcre2 IMPORTED_TARGET GLOBAL libpcre2-8)
if(pcre2_FOUND)
  add_library(gpt2_example STATIC
    gpt2/files.cpp gpt2/load.cpp gpt2/options.cpp gpt2/tokenizer.cpp gpt2/unicode.cpp)
  target_link_libraries(gpt2_example
    PUBLIC Tarry::tarry nlohmann_json::nlohmann_json PRIVATE PkgConfig::pcre2)
  tarry_example(finetune_gpt2.cpp gpt2_example)
else()
  message(STATUS "finetune_gpt2 is left out, since it needs PCRE2 (libpcre2-dev)")
endif()
