#include "core/serialize/formats/torch_file.h"

#include <charconv>
#include <set>

#include "core/serialize/formats/pickle.h"

namespace tarry::core::formats {
namespace {

// Later versions changed only what TorchScript's operators mean.
constexpr int kNewestVersion = 10;

Input checked_for_zip(const Input& input) {
  if (input.size == 0) refuse("it is empty");
  std::string start(std::min<uint64_t>(input.size, 9), '\0');
  input.read(0, start.data(), start.size());
  if (start.starts_with("PK")) return input;
  if (start.starts_with("\x80\x02\x8a\x0a")) {
    refuse("it has the format from before PyTorch 1.6; load and save it with a newer one");
  }
  if (start.size() == 9 && start[8] == '{') refuse("it looks like a safetensors file");
  refuse("it is no checkpoint, since it does not start as a zip file does");
}

std::string folder_of(const ZipReader& zip) {
  for (const auto& [name, entry] : zip.entries()) {
    const size_t slash = name.find('/');
    if (slash != std::string::npos && name.substr(slash) == "/data.pkl") {
      return name.substr(0, slash + 1);
    }
  }
  refuse("it is a zip file, but has no record data.pkl");
}

// A file beyond the reader's limits would replace a good one, and be found out only when needed.
void check_readable(std::string_view pickle) {
  try {
    read_pickle(pickle);
  } catch (const Error& error) {
    refuse("it could not be loaded again, since {}", error.what());
  }
}

}  // namespace

TorchFile::TorchFile(const Input& input) : zip_(checked_for_zip(input)), folder_(folder_of(zip_)) {
  check_version();
  const std::string pickle_record = folder_ + "data.pkl";
  value_ = read_pickle(zip_.read(pickle_record), input.size);

  std::map<std::string, ScalarType> dtypes;
  for_each_tensor(value_, [&](const TensorInfo& tensor) {
    const StorageInfo& storage = tensor.storage;
    const std::string record = record_of(storage);
    if (const uint64_t size = zip_.entry(record).size; size != storage.bytes()) {
      refuse("a storage claims {} elements of {}, but the record {} has {} bytes", storage.numel,
             names_of(storage.dtype).python, quote(record), size);
    }
    if (dtypes.emplace(record, storage.dtype).first->second != storage.dtype) {
      refuse("the record {} is used with two dtypes", quote(record));
    }
  });
  // The others mean nothing here, but damage to them is damage to the file.
  for (const auto& [name, entry] : zip_.entries()) {
    if (name != pickle_record && !dtypes.contains(name)) zip_.read(name);
  }
}

std::string TorchFile::record_of(const StorageInfo& storage) const {
  return folder_ + "data/" + storage.key;
}

std::optional<std::string> TorchFile::read_if_present(const std::string& name) const {
  if (!zip_.entries().contains(folder_ + name)) return std::nullopt;
  return zip_.read(folder_ + name);
}

void TorchFile::check_version() const {
  std::optional<std::string> text = read_if_present(".data/version");
  if (!text) text = zip_.read(folder_ + "version");
  int version = 0;
  std::from_chars(text->data(), text->data() + text->size(), version);
  if (version < 1 || version > kNewestVersion) {
    refuse("its version is {}, and 1 to {} are known", quote(text->substr(0, text->find('\n'))),
           kNewestVersion);
  }
  const std::string order = read_if_present("byteorder").value_or("little");
  if (order != "little") refuse("its byte order is {}, and only 'little' is read", quote(order));
}

void write_torch_file(const Value& value, const StorageBytes& bytes_of, const Output& output) {
  std::vector<ZipMember> members;
  const auto add_text = [&](const std::string& name, std::string_view text) {
    members.push_back({"archive/" + name, text.size(), [text] { return std::string(text); }});
  };

  const Pickled pickled = write_pickle(value);
  check_readable(pickled.pickle);
  add_text("data.pkl", pickled.pickle);
  if (!pickled.classes.empty()) {
    add_text("code/__torch__.py", pickled.classes);
    add_text("constants.pkl", "\x80\x02).");  // An empty tuple.
  }
  add_text("version", "3\n");
  add_text("byteorder", "little");

  std::set<std::string> seen;
  for_each_tensor(value, [&](const TensorInfo& tensor) {
    const StorageInfo& storage = tensor.storage;
    if (!seen.insert(storage.key).second) return;
    members.push_back(
        {"archive/data/" + storage.key, storage.bytes(), [&] { return bytes_of(storage); }});
  });
  write_zip(members, output);
}

}  // namespace tarry::core::formats
