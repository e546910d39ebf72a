// The instructions of a pointwise program.
//
// Arithmetic on f32 or f64 runs in chains. A chain takes a few vectors through all of its links
// before the next few, and hands each link's result to the next in registers. Every other op is a
// loop of its own, from memory to memory.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "ir/op.h"

namespace tarry::backend::cpu {

// Loops only ever see whole blocks of this many elements, so every element takes the same path.
inline constexpr int64_t kBlock = 128;

struct Link {
  using Function = void (*)();  // Its real type depends on the Highway target.

  Function function = nullptr;
  int32_t slot = 0;   // The argument that is not in registers, or where a store goes.
  int32_t third = 0;  // The last argument of three.
  bool third_is_uniform = false;
};

// Where a link finds its first two arguments.
struct LinkForm {
  bool slot_is_first = false;  // Otherwise the registers are.
  bool slot_is_uniform = false;
  bool slot_is_scaled = false;  // By the uniform `third`. Only for copy, add and sub.
};

// The links that compute nothing. A prefetch is of its slot's elements kPrefetchBytes further on.
enum class MemoryLink : uint8_t { kPrefetch, kStore, kLastStore };
inline constexpr int64_t kPrefetchBytes = 4096;

struct Instruction;

// `slots` holds the address of each of the program's values in the current tile.
using Loop = void (*)(const Instruction& instruction, std::byte* const* slots, int64_t blocks);

struct Instruction {
  Loop loop = nullptr;
  int32_t result = 0;
  std::array<int32_t, 3> arguments = {};
  // Bytes from one block of an argument to the next. A scalar is a single block and a step of 0.
  std::array<int32_t, 3> steps = {};
  std::vector<Link> links = {};  // Of a chain, which has no result or arguments of its own.
};

// For operands of `dtype`, not counting a condition. f16 and bf16 can only be selected and cast.
Loop find_loop(const ir::OpDef& op, ScalarType dtype);
Loop find_cast_loop(ScalarType from, ScalarType to);

// A chain begins with a `copy` from its slot, and ends with a last store.
Loop find_chain_loop(ScalarType dtype);
Link::Function find_link(const ir::OpDef& op, ScalarType dtype, LinkForm form);
Link::Function find_link(MemoryLink kind, ScalarType dtype);

}  // namespace tarry::backend::cpu
