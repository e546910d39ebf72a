# fuzz.sh builds the same targets with libFuzzer. These replay its seeds and past finds.
add_library(fuzz_replay OBJECT entry.cpp replay.cpp)
target_link_libraries(fuzz_replay PUBLIC tarry tarry_internal)

foreach(reader archive pickle safetensors)
  add_executable(fuzz_${reader} ${reader}.cpp)
  tarry_compile_as_test(fuzz_${reader})
  target_link_libraries(fuzz_${reader} PRIVATE fuzz_replay)
  add_test(NAME Fuzz.${reader} COMMAND fuzz_${reader}
    ${CMAKE_CURRENT_SOURCE_DIR}/seeds ${PROJECT_SOURCE_DIR}/tests/exchange/samples)
endforeach()

foreach(reader dump text)
  add_executable(fuzz_${reader} ${reader}.cpp)
  tarry_compile_as_test(fuzz_${reader})
  target_link_libraries(fuzz_${reader} PRIVATE tarry_inspect fuzz_replay)
  add_test(NAME Fuzz.${reader} COMMAND fuzz_${reader} ${CMAKE_CURRENT_SOURCE_DIR}/${reader}_seeds)
endforeach()
