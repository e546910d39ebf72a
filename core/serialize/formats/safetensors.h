// The safetensors format: the length of a header, that header in JSON, then dense elements.
#pragma once

#include <map>

#include "core/serialize/formats/bytes.h"
#include "core/serialize/formats/value.h"

namespace tarry::core::formats {

struct SafetensorsHeader {
  struct Entry {
    std::string name;
    ScalarType dtype = kFloat32;
    std::vector<int64_t> sizes;
    uint64_t begin = 0;  // In bytes, from the start of the file.
    uint64_t end = 0;
  };

  std::vector<Entry> entries;  // In the order of their bytes.
  std::map<std::string, std::string> metadata;
};

// The entries cover the rest of the file exactly, each with as many bytes as its type needs.
SafetensorsHeader read_safetensors_header(const Input& input);

// The bytes that precede the entries' elements. It ignores their `begin` and `end`.
std::string write_safetensors_header(const SafetensorsHeader& header);

}  // namespace tarry::core::formats
