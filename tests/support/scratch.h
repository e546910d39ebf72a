// An empty folder that lasts as long as this object.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <set>
#include <string>

namespace tarry::test {

class Scratch {
 public:
  Scratch() {
    if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot make " + folder_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  std::string operator/(const std::string& name) const { return folder_ + '/' + name; }

  std::set<std::string> names() const {
    std::set<std::string> found;
    for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
      found.insert(entry.path().filename());
    }
    return found;
  }

 private:
  std::string folder_ = std::filesystem::temp_directory_path() / "tarry-XXXXXX";
};

}  // namespace tarry::test
