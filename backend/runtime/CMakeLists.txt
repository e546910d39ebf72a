find_package(Protobuf REQUIRED)
find_package(spdlog REQUIRED)

tarry_part(tarry_runtime LIBRARIES protobuf::libprotobuf-lite spdlog::spdlog)

protobuf_generate_cpp(messages_source messages_header agreement.proto)
target_sources(tarry_runtime PRIVATE ${messages_source} ${messages_header})
target_include_directories(tarry_runtime SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
