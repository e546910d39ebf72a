// The instructions of a pointwise program: one loop for each op and dtype.
#pragma once

#include <array>
#include <cstddef>

#include "ir/op.h"

namespace tarry::backend::cpu {

// Loops only ever see whole blocks of this many elements, so every element takes the same path.
inline constexpr int64_t kBlock = 64;

struct Instruction;

// `slots` holds the address of each of the program's values in the current tile.
using Loop = void (*)(const Instruction& instruction, std::byte* const* slots, int64_t blocks);

struct Instruction {
  Loop loop = nullptr;
  int32_t result = 0;
  std::array<int32_t, 3> arguments = {};
  // Bytes from one block of an argument to the next. A scalar is a single block and a step of 0.
  std::array<int32_t, 3> steps = {};
};

// For operands of `dtype`, not counting a condition. f16 and bf16 can only be selected and cast.
Loop find_loop(const ir::OpDef& op, ScalarType dtype);
Loop find_cast_loop(ScalarType from, ScalarType to);

}  // namespace tarry::backend::cpu
