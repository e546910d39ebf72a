// The pickle of a checkpoint, put into a sound zip file with storages of the sizes it asks for.
#include "core/serialize/formats/pickle.h"

#include "tests/fuzz/storages.h"

namespace tarry {

using namespace core::formats;

void exercise(std::string_view bytes) {
  constexpr uint64_t kLargestStorage = 1 << 12;
  const Value value = read_pickle(bytes);
  std::map<std::string, std::string> records = {{"data.pkl", std::string(bytes)}, {"version", "3"}};
  for_each_tensor(value, [&](const TensorInfo& tensor) {
    const uint64_t size = std::min(tensor.storage.bytes(), kLargestStorage);
    records.emplace("data/" + tensor.storage.key, std::string(size, '\1'));
  });

  std::vector<ZipMember> members;
  members.reserve(records.size());
  for (const auto& record : records) {
    members.push_back({"a/" + record.first, record.second.size(), [&] { return record.second; }});
  }
  std::string file;
  write_zip(members, output_to(file));
  read_storages(TorchFile(input_from(file)));

  // What is written from a value reads as that value.
  const std::string written = write_pickle(value).pickle;
  try {
    require(write_pickle(read_pickle(written)).pickle == written);
  } catch (const Error&) {
    require(false);
  }
}

}  // namespace tarry
