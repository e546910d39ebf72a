#include "ir/uses.h"

#include <numeric>

namespace tarry::ir {

Uses::Uses(const Graph& graph)
    : producers_(graph.values.size(), kNone),
      roles_(graph.values.size(), Role::kExpendable),
      starts_(graph.values.size() + 1, 0) {
  for (const Input& input : graph.inputs) {
    if (!input.donated) roles_[input.value] = Role::kBorrowedInput;
  }
  for (const ValueId output : graph.outputs) roles_[output] = Role::kOutput;

  // A counting sort: each entry becomes the end of its value's run, and filling the runs backwards
  // moves it to the start.
  for (const Node& node : graph.nodes) {
    for_each_value_read(node, [&](ValueId value) { ++starts_[value]; });
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  readers_.resize(starts_.back());
  for (NodeId id = graph.node_count(); id-- > 0;) {
    for_each_value_read(graph.nodes[id], [&](ValueId value) { readers_[--starts_[value]] = id; });
    for (const ValueId result : graph.nodes[id].results) producers_[result] = id;
  }
}

}  // namespace tarry::ir
