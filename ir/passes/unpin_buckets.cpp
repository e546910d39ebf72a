#include "ir/passes/unpin_buckets.h"

#include "ir/ops/ops.h"
#include "ir/slots.h"
#include "ir/uses.h"

namespace tarry::ir {

void unpin_buckets(Graph& graph) {
  const Uses uses(graph);
  const Slots slots(graph);
  const NodeId count = graph.node_count();
  std::vector<NodeId> order;
  for (NodeId id = 0; id < count; ++id) {
    order.push_back(id);
    if (!graph.nodes[id].is(ops::wait) || !slots.bucket_of(id).is_flat) continue;
    const auto results = graph.nodes[id].results;
    int64_t bucket_bytes = 0;
    for (const ValueId result : results) bucket_bytes += padded(graph.values[result].bytes());

    for (size_t i = 0; i < results.size(); ++i) {
      const ValueId output = results[i];
      if (!uses.is_output(output) || !would_pin(graph.values[output].bytes(), bucket_bytes))
        continue;
      const ValueId in_bucket = graph.add_value(graph.values[output]);
      const NodeId origin = graph.nodes[uses.producer(graph.nodes[id].operands[i].value)].origin;
      graph.nodes[id].results[i] = in_bucket;
      order.push_back(graph.node_count());
      graph.nodes.push_back({&ops::copy, {Operand{in_bucket}}, {output}, {}, origin});
      graph.reasons.push_back(
          {origin, "its result is copied out, so as not to keep the bucket alive"});
    }
  }
  if (graph.node_count() > count) reorder(graph, order);
}

}  // namespace tarry::ir
