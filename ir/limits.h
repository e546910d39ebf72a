// What a graph from a file may hold. Within these bounds no count overflows, and no analysis is
// much slower than the reading.
#pragma once

#include "ir/graph.h"

namespace tarry::ir {

inline constexpr int64_t kMaxValues = 1 << 22;  // And scalars.
inline constexpr int64_t kMaxDims = 1024;
inline constexpr int64_t kMaxInstructions = 4096;       // In one fused body.
inline constexpr int64_t kMaxBytes = int64_t{1} << 56;  // Of all values together.

// Checks each of a graph's types as it is read.
class TypeLimits {
 public:
  // Throws an Error that names the limit.
  void admit(const Type& type);

 private:
  int64_t bytes_ = 0;
};

void check_dims(IntArrayRef shape);

}  // namespace tarry::ir
