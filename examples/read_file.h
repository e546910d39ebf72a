// A whole file as a string, or an error that names the file and the cause.
//
//   const std::string bytes = gpt::read_file("book.txt");
#pragma once

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>

namespace gpt {

inline std::string read_file(const std::string& path) {
  const std::string failure = "cannot read '" + path + "': ";
  if (std::filesystem::exists(path) && !std::filesystem::is_regular_file(path)) {
    throw std::runtime_error(failure + "it is not a regular file");
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error(failure + std::strerror(errno));
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace gpt
