// index.json, which says what a distributed checkpoint holds and where. Writing it commits a save.
#pragma once

#include <map>

#include "core/sharding/box.h"
#include "core/tensor/generator.h"

namespace tarry::core::checkpoint {

inline constexpr int kVersion = 1;
inline constexpr const char* kIndexFile = "index.json";
inline constexpr const char* kOptimizerFile = "optimizer.pt";

struct Piece {
  int rank = 0;  // Whose file has it, under the tensor's name.
  Box box;
};

struct SavedTensor {
  ir::Type type;
  std::vector<Piece> pieces;
};

struct Index {
  int64_t generation = 0;
  std::map<std::string, SavedTensor> tensors = {};
  bool has_optimizer = false;
  std::vector<RandomState> random = {};  // By rank.
  std::map<std::string, std::string> metadata = {};
};

// "shards-3", the folder of one save's files, and the way back.
std::string folder_of(int64_t generation);
std::optional<int64_t> generation_of(const std::string& folder);
// "rank-0.safetensors"
std::string file_of(int rank);

std::string to_json(const Index& index);
// Throws at anything malformed, or of a later version.
Index parse_index(std::string_view text);
// The same for a file, whose pieces it checks too.
Index read_index(const std::string& path);

// Throws unless the pieces of each tensor cover it once.
void check_pieces(const Index& index);

}  // namespace tarry::core::checkpoint
