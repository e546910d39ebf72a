find_package(Protobuf REQUIRED)

tarry_part(tarry_ir LIBRARIES protobuf::libprotobuf-lite)

protobuf_generate_cpp(dump_source dump_header dump/dump.proto)
target_sources(tarry_ir PRIVATE ${dump_source} ${dump_header})
target_include_directories(tarry_ir SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
