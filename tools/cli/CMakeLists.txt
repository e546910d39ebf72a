find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tarry_cli ${sources})
target_compile_definitions(tarry_cli PRIVATE TARRY_VERSION="${PROJECT_VERSION}")
# With ir's objects in place of libtarry, it starts without loading BLAS.
target_link_libraries(tarry_cli PRIVATE tarry_ir tarry_inspect tarry_launcher CLI11::CLI11)
set_target_properties(tarry_cli PROPERTIES
  OUTPUT_NAME tarry
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# CLI11 is large and runs once, so optimising it only slows the build.
set_source_files_properties(main.cpp inspect.cpp PROPERTIES COMPILE_OPTIONS -O0)
