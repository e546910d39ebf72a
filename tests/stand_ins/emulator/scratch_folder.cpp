#include "tests/stand_ins/emulator/scratch_folder.h"

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "tests/stand_ins/emulator.h"

namespace tarry::stand_in {

ScratchFolder::ScratchFolder() {
  // dlopen takes a path that it has seen before to mean the library that it loaded then.
  static std::atomic<int> serial = 0;
  std::error_code error;
  path_ = std::filesystem::temp_directory_path(error) /
          ("tarry-stand-in-" + std::to_string(serial++) + "-XXXXXX");
  if (error || mkdtemp(path_.data()) == nullptr) breach("cannot make the temporary " + path_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ScratchFolder::write(const std::string& name, std::string_view bytes) const {
  const std::filesystem::path file = path(name);
  std::error_code error;
  std::filesystem::create_directories(file.parent_path(), error);
  if (error || !(std::ofstream(file, std::ios::binary) << bytes << std::flush)) {
    breach("cannot write " + file.string());
  }
  return file;
}

std::string ScratchFolder::read(const std::string& name) const {
  std::ifstream file(path(name), std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace tarry::stand_in
