// Zip files, through libzip.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "core/serialize/formats/bytes.h"

namespace tarry::core::formats {

class ZipReader {
 public:
  struct Entry {
    uint64_t index = 0;
    uint64_t size = 0;
  };

  // Refuses a file whose entries claim more bytes than it can hold.
  explicit ZipReader(Input input);
  ZipReader(const ZipReader&) = delete;
  ZipReader& operator=(const ZipReader&) = delete;
  ~ZipReader();

  const std::map<std::string, Entry>& entries() const { return entries_; }
  // Throws if it is missing.
  const Entry& entry(const std::string& name) const;
  // Checks the entry's length and checksum too.
  std::string read(const std::string& name) const;

 private:
  struct State;

  std::unique_ptr<State> state_;
  std::map<std::string, Entry> entries_;
};

struct ZipMember {
  std::string name;
  uint64_t size = 0;
  // Called once the members before it are written, so that only one is in memory at a time.
  std::function<std::string()> bytes;
};

// Without compression. The same members give the same bytes.
void write_zip(const std::vector<ZipMember>& members, const Output& output);

}  // namespace tarry::core::formats
