#include "ir/passes/fuse_kernels.h"

#include <algorithm>

#include "ir/ops/ops.h"
#include "ir/uses.h"

namespace tarry::ir {
namespace {

struct Kernel {
  SmallVector<NodeId, 4> members = {};
  SmallVector<ValueId, 4> operands = {};  // The values that it reads from outside.
  bool is_open = true;
};

template <typename Items, typename Item>
bool contains(const Items& items, const Item& item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

class Fuser {
 public:
  Fuser(Graph& graph, const FusionOptions& options)
      : graph_(graph),
        options_(options),
        uses_(graph),
        kernels_(graph.nodes.size()),
        leader_(graph.nodes.size(), kNone),
        latest_wait_(graph.nodes.size(), kNone),
        register_of_(graph.values.size(), kNone) {}

  void run() {
    for (NodeId id = 0; id < graph_.node_count(); ++id) visit(id);
    std::vector<NodeId> order;
    for (NodeId id = 0; id < graph_.node_count(); ++id) {
      if (leader_[id] != kNone && leader_[id] != id) continue;
      if (kernels_[id].members.size() > 1) graph_.nodes[id] = fused_node(id);
      order.push_back(id);
    }
    reorder(graph_, order);
  }

 private:
  void visit(NodeId id) {
    const Node& node = graph_.nodes[id];
    const bool is_pointwise = node.op->kind == OpKind::kPointwise;
    for (const Operand& operand : node.operands) {
      if (operand.is_scalar() || uses_.producer(operand.value) == kNone) continue;
      const NodeId producer = uses_.producer(operand.value);
      latest_wait_[id] = std::max(latest_wait_[id], latest_wait_[producer]);
      if (!is_pointwise || !operand.is_plain()) close(producer);
    }
    if (node.is(ops::wait)) latest_wait_[id] = id;
    if (const ValueId base = uses_.consumed_by(graph_, id); base != kNone) {
      // A reader that slid past this node would cost a copy of the whole value.
      for (const NodeId reader : uses_.readers(base)) close(reader);
    }
    if (is_pointwise) grow(id);
  }

  void close(NodeId member) {
    if (leader_[member] != kNone) kernels_[leader_[member]].is_open = false;
  }

  // Makes the node lead a kernel that absorbs the open kernels which feed it.
  void grow(NodeId id) {
    Kernel& kernel = kernels_[id];
    leader_[id] = id;
    kernel.members = {id};
    for_each_value_read(graph_.nodes[id], [&](ValueId value) {
      const NodeId producer = uses_.producer(value);
      const NodeId leader = producer == kNone ? kNone : leader_[producer];
      if (leader == id) return;
      if (leader != kNone && kernels_[leader].is_open) {
        const std::string_view refusal = why_not_absorb(id, leader);
        if (refusal.empty()) return absorb(id, leader);
        graph_.reasons.push_back({graph_.nodes[leader].origin, refusal, graph_.nodes[id].origin});
        close(leader);
      }
      if (!contains(kernel.operands, value)) kernel.operands.push_back(value);
    });
  }

  std::string_view why_not_absorb(NodeId id, NodeId leader) const {
    const Kernel& kernel = kernels_[id];
    const Kernel& other = kernels_[leader];
    if (kernel.members.size() + other.members.size() > options_.max_instructions) {
      return "kernel ends: it is too long to take in its consumer";
    }
    const size_t operands = kernel.operands.size() + other.operands.size();
    const int64_t bytes = graph_.values[graph_.nodes[id].results[0]].bytes();
    if (operands > options_.free_operands &&
        static_cast<int64_t>(operands) * bytes > options_.max_operand_bytes) {
      return "kernel ends: it would keep too many operands alive for its consumer";
    }
    if (latest_wait_[id] > latest_wait_[leader] &&
        (other.members.size() > options_.max_instructions_behind_wait ||
         is_needed_after(other, id))) {
      return "kernel ends: it need not wait for a collective, unlike its consumer";
    }
    return {};
  }

  bool is_needed_after(const Kernel& kernel, NodeId id) const {
    return std::any_of(kernel.members.begin(), kernel.members.end(), [&](NodeId member) {
      const ValueId value = graph_.nodes[member].results[0];
      return uses_.last_reader(value) > id || value == graph_.read;
    });
  }

  void absorb(NodeId id, NodeId leader) {
    const Kernel other = std::move(kernels_[leader]);
    Kernel& kernel = kernels_[id];
    for (const NodeId member : other.members) leader_[member] = id;
    kernel.members.append(other.members);
    for (const ValueId value : other.operands) {
      if (!contains(kernel.operands, value)) kernel.operands.push_back(value);
    }
  }

  bool is_inside(const Operand& operand, NodeId leader) const {
    const NodeId producer = operand.is_scalar() ? kNone : uses_.producer(operand.value);
    return producer != kNone && leader_[producer] == leader;
  }

  bool is_needed_outside(ValueId value, NodeId leader) const {
    const ArrayRef<NodeId> readers = uses_.readers(value);
    return uses_.is_output(value) ||
           std::any_of(readers.begin(), readers.end(),
                       [&](NodeId reader) { return leader_[reader] != leader; });
  }

  // The operand's position in `fused`, where it is added if it is new.
  int32_t operand_register(Node& fused, const Operand& operand) const {
    const auto* found =
        std::find_if(fused.operands.begin(), fused.operands.end(),
                     [&](const Operand& each) { return graph_.same(each, operand); });
    const auto position = static_cast<int32_t>(found - fused.operands.begin());
    if (found == fused.operands.end()) fused.operands.push_back(operand);
    return position;
  }

  Node fused_node(NodeId leader) {
    auto& members = kernels_[leader].members;
    std::sort(members.begin(), members.end());
    Node fused{.op = &ops::fused, .origin = graph_.nodes[leader].origin};
    for (const NodeId member : members) {
      for (const Operand& operand : graph_.nodes[member].operands) {
        if (!is_inside(operand, leader)) operand_register(fused, operand);
      }
    }

    Fusion body;
    for (const NodeId member : members) {
      const Node& node = graph_.nodes[member];
      const ValueId result = node.results[0];
      register_of_[result] = static_cast<int32_t>(fused.operands.size() + body.instructions.size());
      Fusion::Instruction instruction{node.op, graph_.values[result].dtype};
      for (size_t i = 0; i < node.operands.size(); ++i) {
        const Operand& operand = node.operands[i];
        instruction.arguments[i] = is_inside(operand, leader) ? register_of_[operand.value]
                                                              : operand_register(fused, operand);
      }
      body.instructions.push_back(instruction);
      if (member == leader || is_needed_outside(result, leader)) {
        fused.results.push_back(result);
        body.results.push_back(register_of_[result]);
      }
    }
    fused.attrs = {static_cast<int64_t>(graph_.fusions.size())};
    graph_.fusions.push_back(std::move(body));
    return fused;
  }

  Graph& graph_;
  const FusionOptions& options_;
  const Uses uses_;
  std::vector<Kernel> kernels_;      // By leader, which is a kernel's last member.
  std::vector<NodeId> leader_;       // By node; kNone unless it is pointwise.
  std::vector<NodeId> latest_wait_;  // By node: the last wait that it depends on.
  std::vector<int32_t> register_of_;
};

}  // namespace

void fuse_kernels(Graph& graph, const FusionOptions& options) { Fuser(graph, options).run(); }

}  // namespace tarry::ir
