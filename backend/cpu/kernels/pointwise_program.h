// A fused kernel as a short program, run over tiles small enough that its intermediate values never
// leave the L1 cache. Dense operands and results are used where they lie.
#pragma once

#include <vector>

#include "backend/cpu/kernel.h"
#include "backend/cpu/kernels/pointwise_loops.h"
#include "backend/cpu/kernels/walk.h"

namespace tarry::backend::cpu {

inline constexpr int64_t kTile = 4 * kBlock;

struct PointwiseProgram {
  // An operand or a result, and the slot through which instructions see it.
  struct Port {
    int32_t slot;
    int32_t width;  // Of an element, in bytes.
    Place place;
  };
  struct UniformPort : Port {
    int32_t count = kBlock;  // Of the copies that instructions read.
  };
  struct StridedPort : Port {
    Walk<1> walk;
  };

  int64_t count = 0;  // Of elements in each result.
  std::vector<Instruction> instructions;

  SmallVector<Port, 4> dense_inputs;
  SmallVector<Port, 4> outputs;
  std::vector<UniformPort> uniform_inputs;  // Scalars, and tensors that repeat one element.
  std::vector<StridedPort> strided_inputs;

  // Where each slot has room in a thread's scratch: a block for a uniform input or the last few
  // elements of a dense port, and a tile for anything else. The table of slots comes first.
  SmallVector<int32_t, 16> homes;
  Scratch scratch;

  void operator()(const Launch& launch) const;
};

}  // namespace tarry::backend::cpu
