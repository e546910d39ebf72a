#include "core/autograd/node.h"

#include <tarry/pointwise.h>

#include <atomic>

#include "core/autograd/placement.h"
#include "core/ops/copy.h"

namespace tarry::core {
namespace {

// One count for all threads, so that creation order is a topological order of any graph.
std::atomic<uint64_t> nodes_made = 0;

}  // namespace

constinit thread_local bool grad_enabled = true;

Node::Node(Edges inputs, uint32_t output_count)
    : inputs_(std::move(inputs)),
      output_count_(output_count),
      sequence_(nodes_made.fetch_add(1, std::memory_order_relaxed)) {
  for (const Edge& edge : inputs_) {
    if (edge && edge.node->is_attentive_) edge.node->on_new_user(edge.output, *this);
  }
}

uint64_t Node::next_sequence() { return nodes_made.load(std::memory_order_relaxed); }

// A loop, since a chain of nodes that destroyed each other would overflow the stack.
Node::~Node() {
  RecycledVector<std::shared_ptr<Node>> doomed;
  hand_over_inputs(doomed);
  while (!doomed.empty()) {
    const std::shared_ptr<Node> node = std::move(doomed.back());
    doomed.pop_back();
    node->hand_over_inputs(doomed);
  }
}

void Node::hand_over_inputs(RecycledVector<std::shared_ptr<Node>>& doomed) {
  for (Edge& edge : inputs_) {
    std::shared_ptr<Node> input = std::move(edge.node);
    if (input.use_count() == 1) doomed.push_back(std::move(input));
  }
}

autograd::edge_list Node::next_edges() const {
  autograd::edge_list edges;
  for (const Edge& edge : inputs_) edges.push_back({edge.node, edge.output});
  return edges;
}

void Leaf::accumulate(const Tensor& given) {
  const Tensor gradient = placed_gradient(given, sharding);
  const std::lock_guard lock(mutex_);
  if (!grad.defined()) {
    grad = dense_copy(gradient);
  } else if (grad_enabled) {
    grad = grad + gradient;  // The graph being built may have saved the old one.
  } else {
    grad.add_(gradient);
  }
}

}  // namespace tarry::core
