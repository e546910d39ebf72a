// Opens what a command is given: a folder of dumps, one rank's dump, or a graph in text.
#pragma once

#include "tools/inspect/rank.h"

namespace tarry::inspect {

struct Input {
  std::vector<Rank> ranks;                   // Ascending, and never empty.
  std::vector<std::string> warnings = {};    // One line each.
  std::vector<std::string> unreadable = {};  // Why files of the folder had to be left out.
};

inline constexpr size_t kAllRanks = SIZE_MAX;

// Reads the `wanted` ranks, or if none is named, the first `count`. Errors name the file.
Input load(const std::string& path, const std::vector<int>& wanted, size_t count);

// A text graph becomes a dump of one flush, planned with the default options.
Rank read_rank(const std::string& name, std::string_view bytes);

}  // namespace tarry::inspect
