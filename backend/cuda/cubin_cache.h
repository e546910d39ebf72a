// Compiled kernels on disk, shared by all processes of a user.
//
// An entry is named by a digest of all that went into it, and holds a digest of its cubin followed
// by the cubin. It is written under another name and then renamed, so ranks that race each leave a
// whole one. One that is damaged counts as missing, and so does a folder that cannot be used.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace tarry::backend::cuda {

// Any thread may call it.
class CubinCache {
 public:
  // With an empty `root` it keeps nothing.
  explicit CubinCache(const std::string& root);

  std::optional<std::string> find(std::string_view recipe) const;
  void store(std::string_view recipe, std::string_view cubin) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace tarry::backend::cuda
