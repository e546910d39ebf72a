// 128-bit digests: wide enough that equal digests stand for equal contents.
#pragma once

#include <compare>
#include <string_view>

#include "ir/graph.h"

namespace tarry::ir {

struct Digest {
  uint64_t low = 0;
  uint64_t high = 0;

  auto operator<=>(const Digest&) const = default;
};

Digest digest_of(std::string_view bytes);

// Covers all that a plan depends on, and so neither scalars' values nor call sites. Ops count by
// address, so it means nothing to another process.
Digest digest_of(const Graph& graph);

}  // namespace tarry::ir
