#include "core/distributed/checkpoint/index.h"

#include <charconv>

#include "core/serialize/formats/bytes.h"
#include "core/serialize/formats/json.h"
#include "core/serialize/io.h"

namespace tarry::core::checkpoint {
namespace {

using formats::refuse;
using nlohmann::json;

constexpr std::string_view kFormat = "tarry-checkpoint";
constexpr std::string_view kFolderPrefix = "shards-";
constexpr int kMaxDepth = 8;
constexpr int64_t kLargest = INT64_MAX / 2;

// The library would cut a fraction or a large number down without a word.
int64_t count_in(const json& value, int64_t limit = kLargest) {
  if (!value.is_number_unsigned() || value.get<uint64_t>() > static_cast<uint64_t>(limit)) {
    refuse("{} is not a whole number from 0 to {}", formats::quote(value.dump()), limit);
  }
  return value.get<int64_t>();
}

const json::array_t& list_in(const json& value) { return value.get_ref<const json::array_t&>(); }

DimVector counts_in(const json& list) {
  DimVector counts;
  for (const json& value : list_in(list)) counts.push_back(count_in(value));
  return counts;
}

json described(const SavedTensor& tensor) {
  json pieces = json::array();
  for (const auto& [rank, box] : tensor.pieces) {
    pieces.push_back({{"rank", rank},
                      {"offsets", IntArrayRef(box.offsets).vec()},
                      {"sizes", IntArrayRef(box.sizes).vec()}});
  }
  return {{"dtype", ir::name_of(tensor.type.dtype)},
          {"sizes", IntArrayRef(tensor.type.shape).vec()},
          {"pieces", std::move(pieces)}};
}

SavedTensor tensor_in(const json& entry) {
  const auto name = entry.at("dtype").get<std::string>();
  const std::optional<ScalarType> dtype = ir::parse_dtype(name);
  if (!dtype) refuse("{} is not a dtype", formats::quote(name));
  SavedTensor tensor{{*dtype, counts_in(entry.at("sizes"))}, {}};
  ir::check_shape("index", tensor.type.shape);
  for (const json& piece : list_in(entry.at("pieces"))) {
    tensor.pieces.push_back({static_cast<int>(count_in(piece.at("rank"), INT32_MAX)),
                             {counts_in(piece.at("offsets")), counts_in(piece.at("sizes"))}});
  }
  return tensor;
}

json described(StreamPosition position) {
  return {{"seed", position.seed}, {"offset", position.offset}};
}

StreamPosition position_in(const json& entry) {
  const auto word = [&](const char* key) {
    return entry.at(key).get_ref<const json::number_unsigned_t&>();
  };
  return {word("seed"), word("offset")};
}

Index index_in(const json& root) {
  if (root.value("format", json()) != kFormat) {
    refuse("it is not the index of a Tarry checkpoint");
  }
  if (const int64_t version = count_in(root.at("version")); version != kVersion) {
    refuse("it has format version {}, but this Tarry reads only {}", version, kVersion);
  }
  Index index{count_in(root.at("generation"))};
  for (const auto& [name, entry] : root.at("tensors").get_ref<const json::object_t&>()) {
    index.tensors.emplace(name, tensor_in(entry));
  }
  root.at("optimizer").get_to(index.has_optimizer);
  for (const json& entry : list_in(root.at("random"))) {
    RandomState& state = index.random.emplace_back(RandomState{position_in(entry.at("cpu")), {}});
    if (entry.contains("gpu")) state.gpu = position_in(entry["gpu"]);
  }
  if (index.random.empty()) refuse("it has no ranks");
  root.at("metadata").get_to(index.metadata);
  return index;
}

}  // namespace

std::string folder_of(int64_t generation) { return fmt::format("{}{}", kFolderPrefix, generation); }

std::optional<int64_t> generation_of(const std::string& folder) {
  if (!folder.starts_with(kFolderPrefix)) return std::nullopt;
  int64_t generation = 0;
  std::from_chars(folder.data() + kFolderPrefix.size(), folder.data() + folder.size(), generation);
  const bool is_ours = generation > 0 && generation < kLargest && folder == folder_of(generation);
  return is_ours ? std::optional(generation) : std::nullopt;
}

std::string file_of(int rank) { return fmt::format("rank-{}.safetensors", rank); }

std::string to_json(const Index& index) try {
  json tensors = json::object();
  for (const auto& [name, tensor] : index.tensors) tensors[name] = described(tensor);
  json random = json::array();
  for (const RandomState& state : index.random) {
    random.push_back({{"cpu", described(state.cpu)}});
    if (state.gpu) random.back()["gpu"] = described(*state.gpu);
  }
  const json root = {{"format", kFormat},
                     {"version", kVersion},
                     {"generation", index.generation},
                     {"tensors", std::move(tensors)},
                     {"optimizer", index.has_optimizer},
                     {"random", std::move(random)},
                     {"metadata", index.metadata}};
  return root.dump() + '\n';
} catch (const json::exception& error) {
  refuse("names and metadata must be UTF-8: {}", error.what());
}

Index parse_index(std::string_view text) try {
  return index_in(formats::parse_object(text, "it", kMaxDepth));
} catch (const json::exception& error) {
  refuse("it is malformed: {}", formats::quote(error.what()));
}

Index read_index(const std::string& path) {
  return attempt("read", path, [&] {
    const formats::Input input = input_from_file(path);
    std::string text(input.size, '\0');
    input.read(0, text.data(), text.size());
    Index index = parse_index(text);
    check_pieces(index);
    return index;
  });
}

void check_pieces(const Index& index) {
  for (const auto& [name, tensor] : index.tensors) {
    std::vector<Box> boxes;
    boxes.reserve(tensor.pieces.size());
    for (const Piece& piece : tensor.pieces) boxes.push_back(piece.box);
    try {
      check_cover(tensor.type.shape, boxes, [&pieces = tensor.pieces](size_t i) {
        return fmt::format("the piece of rank {}", pieces[i].rank);
      });
    } catch (const Error& error) {
      refuse("in {}, {}", formats::quote(name), error.what());
    }
  }
}

}  // namespace tarry::core::checkpoint
