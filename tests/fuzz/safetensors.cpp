#include "core/serialize/formats/safetensors.h"

#include "tests/fuzz/entry.h"

namespace tarry {

using namespace core::formats;

void exercise(std::string_view bytes) {
  const SafetensorsHeader header = read_safetensors_header(input_from(bytes));
  for (const SafetensorsHeader::Entry& entry : header.entries) {
    require(entry.begin <= entry.end && entry.end <= bytes.size());
    require(entry.end - entry.begin == checked_numel(entry.sizes) * elementSize(entry.dtype));
  }
  write_safetensors_header(header);
}

}  // namespace tarry
