// The half of verify.h that is about steps and blocks.
#include "ir/fail.h"
#include "ir/ops/ops.h"
#include "ir/uses.h"
#include "ir/verify.h"

namespace tarry::ir {
namespace {

constexpr std::string_view kWhere = "verify";

bool suits(Step::Kind kind, const Node& node) {
  if (node.is_collective()) return kind == Step::Kind::kSlot;
  if (node.is(ops::early)) return kind == Step::Kind::kEarly;
  if (node.is(ops::wait)) return kind == Step::Kind::kWait || kind == Step::Kind::kPendingWait;
  return kind == Step::Kind::kKernel;
}

class PlanChecker {
 public:
  explicit PlanChecker(const Plan& plan)
      : plan_(plan),
        graph_(plan.graph),
        homes_(graph_.values.size(), kNone),
        states_(plan.blocks.size(), State::kFresh) {}

  void run() {
    for (int32_t block = 0; block < std::ssize(plan_.blocks); ++block) check_tenants(block);
    for (const Step& step : plan_.steps) {
      for (const int32_t block : step.acquire) advance(block, State::kFresh, State::kHeld);
      step.kind == Step::Kind::kPublish ? check_publish(step) : check_node(step);
      for (const int32_t block : step.release) advance(block, State::kHeld, State::kReleased);
    }
    if (next_node() < graph_.node_count()) fail(kWhere, "node {} has no step", next_);
  }

 private:
  enum class State : uint8_t { kFresh, kHeld, kReleased };

  void check_tenants(int32_t index) {
    const Block& block = plan_.blocks[index];
    const bool names_input = block.input >= 0 && block.input < std::ssize(graph_.inputs);
    if (block.bytes < 0 || names_input != (block.kind == Block::Kind::kInput)) {
      fail(kWhere, "block {} has a wrong size or input", index);
    }
    for (const auto& [value, offset] : block.tenants) {
      if (value < 0 || value >= std::ssize(homes_) || homes_[value] != kNone || offset < 0 ||
          offset > block.bytes - graph_.values[value].bytes()) {
        fail(kWhere, "%{} does not fit block {}, or has a place already", value, index);
      }
      homes_[value] = index;
    }
  }

  void advance(int32_t block, State from, State to) {
    if (block < 0 || block >= std::ssize(states_) || states_[block] != from) {
      fail(kWhere, "block {} is not acquired once and then released once", block);
    }
    states_[block] = to;
  }

  // Fences have no step.
  NodeId next_node() {
    while (next_ < graph_.node_count() && graph_.nodes[next_].is(ops::fence)) ++next_;
    return next_;
  }

  void check_node(const Step& step) {
    if (step.node != next_node() || step.node == graph_.node_count() ||
        !suits(step.kind, graph_.nodes[step.node])) {
      fail(kWhere, "the step for node {} is out of order, or of the wrong kind", step.node);
    }
    const Node& node = graph_.nodes[next_++];
    const auto expect_held = [&](ValueId value) {
      if (homes_[value] != kNone && states_[homes_[value]] == State::kHeld) return;
      fail(kWhere, "%{} has no memory when {} needs it", value, node.op->name);
    };
    for_each_value_read(node, expect_held);
    for (const ValueId result : node.results) expect_held(result);
  }

  void check_publish(const Step& step) const {
    bool is_right = step.node >= 0 && step.node < next_;
    for (const int32_t output : step.publish) {
      is_right = is_right && output >= 0 && output < std::ssize(graph_.outputs);
    }
    if (!is_right) fail(kWhere, "a step publishes what has not been computed");
  }

  const Plan& plan_;
  const Graph& graph_;
  std::vector<int32_t> homes_;  // By value: its block.
  std::vector<State> states_;   // By block.
  NodeId next_ = 0;
};

}  // namespace

void verify(const Plan& plan) { PlanChecker(plan).run(); }

}  // namespace tarry::ir
