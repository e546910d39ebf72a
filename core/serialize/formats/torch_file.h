// The files of torch.save and torch::save: a zip file whose one folder holds a pickle, data.pkl,
// and the elements of each storage as data/KEY.
#pragma once

#include "core/serialize/formats/value.h"
#include "core/serialize/formats/zip.h"

namespace tarry::core::formats {

class TorchFile {
 public:
  // Checks everything but the checksums of the storages.
  explicit TorchFile(const Input& input);

  const Value& value() const { return value_; }
  // For a storage that value() mentions.
  std::string read(const StorageInfo& storage) const { return zip_.read(record_of(storage)); }

 private:
  std::string record_of(const StorageInfo& storage) const;
  std::optional<std::string> read_if_present(const std::string& name) const;
  void check_version() const;

  ZipReader zip_;
  std::string folder_;
  Value value_;
};

using StorageBytes = std::function<std::string(const StorageInfo&)>;

// An Object is written for LibTorch's torch::load, and any other value for Python's torch.load.
void write_torch_file(const Value& value, const StorageBytes& bytes_of, const Output& output);

}  // namespace tarry::core::formats
