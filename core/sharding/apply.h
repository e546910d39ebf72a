// Records an op on distributed arrays, as collectives and the same op on this rank's pieces.
#pragma once

#include "core/sharding/rules.h"

namespace tarry::core {

inline bool any_distributed(ArrayRef<Argument> arguments) {
  return std::ranges::any_of(arguments, [](const Argument& argument) {
    return argument.array != nullptr && is_distributed(*argument.array);
  });
}

// As record() and record_many(), where any_distributed(arguments).
Array record_sharded(const ir::OpDef& op, ArrayRef<Argument> arguments, IntArrayRef attrs = {},
                     ArrayRef<ir::Type> declared = {});
std::vector<Array> record_many_sharded(const ir::OpDef& op, ArrayRef<Argument> arguments,
                                       IntArrayRef attrs = {});

// The same for a user's op, whose results are declared.
std::vector<Array> record_by_rule(const Rule& rule, const RuleCall& call);

}  // namespace tarry::core
