// usage: make_tiny_gpt2 FOLDER
#include <cstdio>
#include <exception>
#include <filesystem>

#include "tests/examples/gpt2/tiny.h"

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::fputs("usage: make_tiny_gpt2 FOLDER\n", stderr);
    return 2;
  }
  std::filesystem::create_directories(argv[1]);
  tarry::test::tiny::write_folder(argv[1]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "make_tiny_gpt2: %s\n", error.what());
  return 1;
}
