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

struct CollectiveAttrs {
  int group = 0;  // The same number on every member; 0 is the world.
  int size = 1;
  Reduction reduction = Reduction::kNone;
  int root = -1;          // A rank within the group, as are the peers in `list`.
  IntArrayRef list = {};  // See all_to_all and exchange in ops.def.

  static CollectiveAttrs unpack(IntArrayRef attrs) {
    return {static_cast<int>(attrs[0]), static_cast<int>(attrs[1]),
            static_cast<Reduction>(attrs[2]), static_cast<int>(attrs[3]), attrs.slice(4)};
  }

  Attrs pack() const {
    Attrs attrs{group, size, static_cast<int64_t>(reduction), root};
    attrs.append(list);
    return attrs;
  }
};

}  // namespace tarry::ir
