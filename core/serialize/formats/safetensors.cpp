#include "core/serialize/formats/safetensors.h"

#include "core/serialize/formats/json.h"

namespace tarry::core::formats {
namespace {

using Entry = SafetensorsHeader::Entry;

constexpr uint64_t kLengthBytes = sizeof(uint64_t);
constexpr uint64_t kMaxHeaderBytes = 100'000'000;  // As in the reference implementation.
constexpr const char* kMetadataKey = "__metadata__";

std::string read_text(const Input& input) {
  if (input.size < kLengthBytes) refuse("it is truncated: it has only {} bytes", input.size);
  uint64_t length = 0;
  input.read(0, reinterpret_cast<char*>(&length), sizeof length);
  if (length > std::min(input.size - kLengthBytes, kMaxHeaderBytes)) {
    refuse("it is truncated or no safetensors file: its header claims {} of its {} bytes", length,
           input.size);
  }
  std::string text(length, '\0');
  input.read(kLengthBytes, text.data(), text.size());
  return text;
}

std::vector<int64_t> counts_in(const Json& fields, const char* field) {
  const auto list = fields.find(field);
  const auto is_count = [](const Json& number) {
    return number.is_number_unsigned() && number.get<uint64_t>() <= INT64_MAX;
  };
  if (list == fields.end() || !list->is_array() ||
      !std::all_of(list->begin(), list->end(), is_count)) {
    refuse("{} must be a list of whole numbers", field);
  }
  return list->get<std::vector<int64_t>>();
}

ScalarType dtype_in(const Json& fields) {
  const auto name = fields.find("dtype");
  if (name == fields.end() || !name->is_string()) refuse("dtype must be a string");
  const auto& text = name->get_ref<const std::string&>();
  const std::optional<ScalarType> dtype = dtype_named(&DtypeNames::safetensors, text);
  if (!dtype) refuse("Tarry has no dtype {}", quote(text));
  return *dtype;
}

uint64_t bytes_of(const Entry& entry) {
  return static_cast<uint64_t>(checked_numel(entry.sizes)) * elementSize(entry.dtype);
}

Entry entry_of(const std::string& name, const Json& fields, uint64_t data_start) try {
  Entry entry{name, dtype_in(fields), counts_in(fields, "shape")};
  const std::vector<int64_t> offsets = counts_in(fields, "data_offsets");
  const uint64_t bytes = bytes_of(entry);
  if (offsets.size() != 2 || offsets[1] - offsets[0] != static_cast<int64_t>(bytes)) {
    refuse("data_offsets must span the {} bytes that its shape and dtype need", bytes);
  }
  entry.begin = data_start + offsets[0];
  entry.end = data_start + offsets[1];
  return entry;
} catch (const Error& error) {
  refuse("in the entry {}, {}", quote(name), error.what());
}

std::map<std::string, std::string> metadata_of(const Json& json) {
  if (json.is_null()) return {};
  if (!json.is_object() || !std::all_of(json.begin(), json.end(), std::mem_fn(&Json::is_string))) {
    refuse("its metadata must map strings to strings");
  }
  return json.get<std::map<std::string, std::string>>();
}

void check_coverage(const std::vector<Entry>& entries, uint64_t position, uint64_t file_size) {
  for (const Entry& entry : entries) {
    if (entry.end > file_size) {
      refuse("it is truncated: {} ends at byte {} of {}", quote(entry.name), entry.end, file_size);
    }
    if (entry.begin != position) {
      refuse("{} {}", quote(entry.name),
             entry.begin < position ? "overlaps another entry" : "follows a gap");
    }
    position = entry.end;
  }
  if (position != file_size) refuse("its last {} bytes belong to no entry", file_size - position);
}

}  // namespace

SafetensorsHeader read_safetensors_header(const Input& input) {
  const std::string text = read_text(input);
  const uint64_t data_start = kLengthBytes + text.size();
  const Json json = parse_object(text, "its header", /*max_depth=*/3);
  SafetensorsHeader header;
  for (const auto& [name, fields] : json.get_ref<const Json::object_t&>()) {
    if (name == kMetadataKey) {
      header.metadata = metadata_of(fields);
    } else {
      header.entries.push_back(entry_of(name, fields, data_start));
    }
  }
  std::ranges::stable_sort(header.entries, {},
                           [](const Entry& entry) { return std::pair(entry.begin, entry.end); });
  check_coverage(header.entries, data_start, input.size);
  return header;
}

std::string write_safetensors_header(const SafetensorsHeader& header) try {
  Json json = Json::object();
  if (!header.metadata.empty()) json[kMetadataKey] = header.metadata;
  uint64_t position = 0;
  for (const Entry& entry : header.entries) {
    if (entry.name == kMetadataKey) refuse("a tensor cannot be called {}", kMetadataKey);
    const uint64_t begin = std::exchange(position, position + bytes_of(entry));
    json[entry.name] = {{"dtype", names_of(entry.dtype).safetensors},
                        {"shape", entry.sizes},
                        {"data_offsets", {begin, position}}};
  }
  std::string text = json.dump();
  text.append(-text.size() % kLengthBytes, ' ');  // So that the elements are aligned.
  if (text.size() > kMaxHeaderBytes) refuse("the header exceeds {} bytes", kMaxHeaderBytes);
  std::string bytes;
  append_number<uint64_t>(bytes, text.size());
  return bytes + text;
} catch (const Json::type_error&) {
  refuse("names and metadata must be valid UTF-8");
}

}  // namespace tarry::core::formats
