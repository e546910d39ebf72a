find_package(Protobuf REQUIRED)

tarry_part(tarry_ir LIBRARIES protobuf::libprotobuf-lite)

protobuf_generate_cpp(dump_source dump_header dump/dump.proto)
target_sources(tarry_ir PRIVATE ${dump_source} ${dump_header})
target_include_directories(tarry_ir SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# Every flush hashes its graph, and below this level xxHash keeps its sums in memory.
if(NOT TARRY_SANITIZE)
  set_source_files_properties(hash.cpp PROPERTIES COMPILE_OPTIONS -O3)
endif()
