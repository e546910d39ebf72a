// Chooses how an op runs on a mesh: the way that its rule allows and that moves the fewest bytes.
#pragma once

#include "core/sharding/rules.h"
#include "core/sharding/view.h"

namespace tarry::core {

// By operand. A scalar has none.
using Sources = std::vector<std::optional<OperandSource>>;

struct Strategy {
  std::vector<Sharding> operands;  // What each must become.
  std::vector<Sharding> results;
  // Whether some shards are gathered so that all ranks along their line do the same work.
  bool replicates = false;
};

// It goes only by what all ranks know, so they choose alike.
Strategy choose_strategy(const Mesh& mesh, const Rule& rule, const RuleCall& call,
                         const Sources& sources);

}  // namespace tarry::core
