#include "backend/runtime/executable.h"

#include <algorithm>
#include <utility>

#include "ir/hash.h"
#include "ir/ops/ops.h"
#include "ir/payload.h"

namespace tarry::backend {
namespace {

void prepare_nodes(Executable& executable) {
  const ir::Graph& graph = executable.graph();
  for (ir::NodeId id = 0; id < graph.node_count(); ++id) {
    const ir::Node& node = graph.nodes[id];
    if (node.is(ir::ops::wait)) {
      ++executable.wait_count;
      for (size_t i = 0; i < node.results.size(); ++i) {
        executable.output_of[node.operands[i].value] = executable.output_of[node.results[i]];
      }
    }
    if (!node.needs_kernel()) continue;
    ++executable.kernel_count;
    if (node.op->has(ir::kChecksIndices)) executable.checks.push_back(id);
    for (const ir::ValueId result : node.results) {
      executable.bytes_touched += graph.values[result].bytes();
    }
    for (const ir::Operand& operand : node.operands) {
      if (operand.is_scalar()) continue;
      executable.bytes_touched +=
          ir::numel(graph.sizes(operand)) * static_cast<int64_t>(elementSize(graph.dtype(operand)));
    }
  }
}

void number_slots(Executable& executable) {
  auto& groups = executable.groups;
  for (int32_t slot = 0; static_cast<size_t>(slot) < executable.places.size(); ++slot) {
    const ir::Node& start = executable.start_of(slot);
    if (start.is(ir::ops::exchange)) continue;
    const int id = ir::CollectiveAttrs::unpack(start.attrs).group;
    auto group = std::find_if(groups.begin(), groups.end(),
                              [&](const Executable::GroupSlots& each) { return each.group == id; });
    if (group == groups.end()) group = groups.insert(group, {id});
    executable.places[slot] = {static_cast<int32_t>(group - groups.begin()),
                               static_cast<int32_t>(group->slots.size())};
    group->slots.push_back(slot);
    group->offer.emplace_back();
  }
}

void write_offers(Executable& executable) {
  for (const ir::Bucket& bucket : executable.plan.slots.buckets) {
    int32_t previous = ir::kNone;
    for (const int32_t slot : bucket.slots) {
      const auto [group, entry] = executable.places[slot];
      if (group == ir::kNone) continue;
      executable.groups[group].offer[entry] = {
          ir::digest_of(executable.descriptor(slot)).low,
          executable.places[executable.plan.slots.slots[slot].want].entry, previous};
      previous = entry;
    }
  }
}

void list_early_launches(Executable& executable) {
  const ir::Slots& slots = executable.plan.slots;
  int32_t run = ir::kNone;
  int32_t turn = 0;
  for (const ir::Step& step : executable.plan.steps) {
    if (step.kind != ir::Step::Kind::kEarly) continue;
    const ir::Bucket& bucket = slots.bucket_of(step.node);
    turn = std::exchange(run, bucket.run) == bucket.run ? turn + 1 : 0;
    for (const int32_t slot : bucket.slots) {
      const auto [group, entry] = executable.places[slot];
      OfferEntry& offered = executable.groups[group].offer[entry];
      offered.run = executable.places[run].entry;
      offered.turn = turn;
    }
  }
}

bool is_lone_collective(const ir::Plan& plan) {
  if (plan.slots.slots.size() != 1 || plan.start_of(0).is(ir::ops::exchange)) return false;
  const auto gives_read = [&](const ir::Node& node) {
    return std::ranges::count(node.results, plan.graph.read) > 0;
  };
  const auto wait = plan.graph.nodes.begin() + plan.slots.buckets[0].wait;
  return std::none_of(plan.graph.nodes.begin(), wait, gives_read);
}

}  // namespace

Executable::Executable(const ir::Graph& recorded, ir::Digest digest,
                       const ir::CompileOptions& compile_options, Device& target)
    : device(target),
      key(digest),
      options(compile_options),
      plan(ir::compile(recorded, options)),
      kernels(target.compile(graph())),
      places(plan.slots.slots.size()),
      output_of(graph().values.size(), ir::kNone),
      input_of(graph().values.size(), ir::kNone) {
  for (size_t i = 0; i < graph().outputs.size(); ++i) {
    output_of[graph().outputs[i]] = static_cast<int32_t>(i);
  }
  for (size_t i = 0; i < graph().inputs.size(); ++i) {
    input_of[graph().inputs[i].value] = static_cast<int32_t>(i);
  }
  has_lone_collective = is_lone_collective(plan);
  prepare_nodes(*this);
  number_slots(*this);
  write_offers(*this);
  list_early_launches(*this);
}

std::string Executable::descriptor(int32_t slot) const {
  std::string text = descriptor_of(graph(), start_of(slot));
  if (device.name() != "cpu") (text += " on ") += device.name();
  return text;
}

}  // namespace tarry::backend
