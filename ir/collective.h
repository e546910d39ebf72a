// The attributes that all collectives share.
#pragma once

#include "ir/op.h"

namespace tarry::ir {

enum class Reduction : uint8_t {
  kNone,
  kSum,  // On bool, "or".
  kAvg,  // The sum divided by the group's size; integers truncate.
  kProduct,
  kMin,
  kMax,
  // A sum whose operands were scaled by an ordinary op, which fuses with whatever produced them.
  // It has its own name so that ranks which disagree about it are found out.
  kPremulSum,
};

inline constexpr std::string_view kReductionNames[] = {"none", "sum", "avg",       "product",
                                                       "min",  "max", "premul_sum"};

// Why Tarry recorded a collective that the user did not call. Ranks must agree on it, so that a
// read on one rank cannot pair with some other gather of the same shape.
enum class Why : uint8_t {
  kCall,
  kRead,        // The host reads a distributed tensor.
  kFullTensor,  // full_tensor().
  kRequest,     // redistribute(), gather_full() or their like.
  kOperand,     // An op needs its operand placed otherwise.
  kReplicate,   // The same, where the op's best way is for all ranks to do the same work.
  kView,        // A view runs across shards.
  kResult,      // An op's result is reduced at once.
  kGradient,    // A gradient goes where its tensor is.
  kParameter,   // fully_shard() gathers one.
  kSeed,        // Ranks share the key of random numbers.
  kMetadata,    // Sizes and verdicts, which are no payload.
};

inline constexpr std::string_view kWhyNames[] = {
    "call", "read",   "full_tensor", "request",   "operand", "replicate",
    "view", "result", "gradient",    "parameter", "seed",    "metadata"};

struct CollectiveAttrs {
  int group = 0;  // The same number on every member; 0 is the world.
  int size = 1;
  Reduction reduction = Reduction::kNone;
  int root = -1;  // A rank within the group, as are the peers in `list`.
  Why why = Why::kCall;
  IntArrayRef list = {};  // See all_to_all and exchange in ops.def.

  static CollectiveAttrs unpack(IntArrayRef attrs) {
    return {static_cast<int>(attrs[0]),       static_cast<int>(attrs[1]),
            static_cast<Reduction>(attrs[2]), static_cast<int>(attrs[3]),
            static_cast<Why>(attrs[4]),       attrs.slice(5)};
  }

  Attrs pack() const {
    Attrs attrs{group, size, static_cast<int64_t>(reduction), root, static_cast<int64_t>(why)};
    attrs.append(list);
    return attrs;
  }
};

}  // namespace tarry::ir
