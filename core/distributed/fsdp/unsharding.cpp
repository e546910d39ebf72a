#include "core/distributed/fsdp/unsharding.h"

#include <tarry/autograd.h>

#include "backend/runtime/log.h"
#include "core/autograd/custom.h"
#include "core/autograd/history.h"
#include "core/distributed/parameters.h"
#include "core/sharding/local.h"
#include "core/sharding/reshard.h"
#include "core/sharding/view.h"
#include "ir/fail.h"

namespace tarry::core {
namespace {

constexpr const char* kName = "fully_shard";

Array converted(const Array& array, ScalarType dtype) {
  return array_of(make_tensor(array).to(dtype));
}

ScalarType dtype_in_use(const Array& shard, const distributed::FullyShardOptions& options) {
  return isFloatingType(shard.dtype()) ? options.param_dtype().value_or(shard.dtype())
                                       : shard.dtype();
}

}  // namespace

// The history of every stand-in. It is older than all nodes of the forward pass, so it runs after
// them, and hands the reduced gradients on to the parameters. Its last output is for the exits.
class Unsharding::Entry final : public Node {
 public:
  Entry(Edges parameters, std::shared_ptr<Unsharding> owner)
      : Node(std::move(parameters), owner->parameters_.size() + 1), owner_(std::move(owner)) {
    become_attentive();
  }

  std::string name() const override { return "FullyShardBackward"; }
  void apply(const Step& step) override { owner_->finish_backward(step); }

  // Otherwise the optimizer could not write the shards in place.
  void release() override {
    for (Parameter& parameter : owner_->parameters_) parameter.shard.storage.reset();
  }

  void on_new_user(uint32_t output, const Node& user) override {
    if (output + 1 == output_count()) return;
    owner_->note_use(owner_->model_->parameters[output].unit, user.sequence());
  }
  void on_gradient(const Node& user) override { owner_->reduce_used_after(user.sequence()); }
  void on_skip() override {
    if (owner_->backward_pass_ == current_backward_pass()) owner_->take_all_steps();
  }

 private:
  std::shared_ptr<Unsharding> owner_;
};

// The history of an output. It leads to the entry even on a rank that has used no parameter.
class Unsharding::Exit final : public Node {
 public:
  Exit(const Edge& output, std::shared_ptr<Unsharding> owner)
      : Node({output, {owner->held_entry_, static_cast<uint32_t>(owner->parameters_.size())}}),
        owner_(std::move(owner)) {}

  std::string name() const override { return "FullyShardOutputBackward"; }
  void apply(const Step& step) override {
    owner_->join_backward_pass();
    step.results[0] = step.gradients[0];
  }

 private:
  std::shared_ptr<Unsharding> owner_;
};

Unsharding::Unsharding(std::shared_ptr<ShardedModel> model)
    : model_(std::move(model)), units_(model_->units.size()) {
  if (model_->is_running) fail(kName, "the module is called from its own forward pass");
  model_->shard_parameters();
  parameters_.reserve(model_->parameters.size());
  for (const ShardedModel::Parameter& layout : model_->parameters) {
    parameters_.push_back({.shard = snapshot(array_of(layout.tensor).storage->distributed->local),
                           .needs_gradient = is_tracked(layout.tensor)});
  }
}

Array Unsharding::stand_in_for(size_t index) {
  const ShardedModel::Parameter& layout = model_->parameters[index];
  const Array& shard = parameters_[index].shard;
  const ir::Type type{dtype_in_use(shard, model_->options), layout.gathered.box().sizes};
  Array array = borrower(type, shard.device(),
                         [self = shared_from_this(), unit = layout.unit] { self->use(unit); });
  parameters_[index].borrower = array.storage;
  return layout.visible ? distributed_array(layout.visible, std::move(array)) : array;
}

void Unsharding::stand_in() {
  if (grad_enabled) {
    Edges edges;
    edges.reserve(parameters_.size());
    for (const auto& layout : model_->parameters) edges.push_back(history_of(layout.tensor));
    entry_ = held_entry_ = std::make_shared<Entry>(std::move(edges), shared_from_this());
  }
  model_->is_running = true;
  originals_.reserve(parameters_.size());
  for (uint32_t i = 0; i < parameters_.size(); ++i) {
    TensorImpl& impl = impl_of(model_->parameters[i].tensor);
    const Edge history = parameters_[i].needs_gradient ? Edge{held_entry_, i} : impl.history;
    originals_.emplace_back(std::exchange(impl.array, stand_in_for(i)), impl.history);
    impl.history = history;
  }
}

void Unsharding::restore() {
  for (size_t i = 0; i < originals_.size(); ++i) {
    TensorImpl& impl = impl_of(model_->parameters[i].tensor);
    std::tie(impl.array, impl.history) = std::move(originals_[i]);
  }
  originals_.clear();
  held_entry_.reset();
  model_->is_running = false;
}

// A copy, as the output may be a parameter or a view of one.
Tensor Unsharding::output(const Tensor& tensor) {
  Tensor copy = frozen(tensor);
  Edge& history = impl_of(copy).history;
  if (history)
    history = held_entry_ ? Edge{std::make_shared<Exit>(history, shared_from_this())} : Edge();
  return copy;
}

void Unsharding::finish_forward() {
  while (gathered_ < units_.size()) gather(gathered_++);
  if (!held_entry_) return;
  // The backward pass is done with a unit once it is below that unit's first use.
  uint64_t later_done = UINT64_MAX;
  size_t kept = 0;
  for (size_t unit = units_.size(); unit-- > 0;) {
    if (unit + ShardedModel::kLag < units_.size()) {
      later_done = std::min(later_done, units_[unit + ShardedModel::kLag].first_use);
    }
    if (!model_->is_regathered(unit)) continue;
    units_[unit].is_dropped = units_[unit].last_use < later_done;
    if (units_[unit].is_dropped) {
      drop(unit);
    } else {
      ++kept;
    }
  }
  if (2 * kept > units_.size()) warn_of_order(kept);
}

void Unsharding::warn_of_order(size_t kept) const {
  if (std::exchange(model_->has_warned, true)) return;
  backend::log(backend::LogLevel::kWarn, [&] {
    return fmt::format(
        "{} at {}: {} of {} units of parameters stay gathered until the backward pass, since they "
        "are not used in the order in which they were registered",
        kName, backend::source_line(current_call.site), kept, units_.size());
  });
}

void Unsharding::note_use(size_t unit, uint64_t time) {
  units_[unit].first_use = std::min(units_[unit].first_use, time);
  units_[unit].last_use = std::max(units_[unit].last_use, time);
}

void Unsharding::use(size_t unit) {
  if (!originals_.empty()) {
    note_use(unit, Node::next_sequence());
    while (gathered_ <= unit) gather(gathered_++);
  }
  if (units_[unit].is_present) return;
  if (current_backward_pass() != 0) join_backward_pass();
  while (current_backward_pass() != 0 && !units_[unit].is_present &&
         steps_taken_ < model_->backward.size()) {
    take_step();
  }
  if (units_[unit].is_present) return;
  fail(kName,
       "a view of a parameter was kept from the forward pass, and the parameter is sharded again; "
       "keep a clone()");
}

void Unsharding::gather(size_t unit) {
  const bool is_wanted = !units_[unit].is_present;
  for (const size_t index : model_->units[unit]) {
    const ShardedModel::Parameter& layout = model_->parameters[index];
    const Parameter& parameter = parameters_[index];
    if (!parameter.shard.storage) fail(kName, "an earlier backward pass has freed the parameters");
    const Array shard = converted(parameter.shard, dtype_in_use(parameter.shard, model_->options));
    const Array whole = reshard(shard, *layout.stored, layout.gathered, ir::Why::kParameter);
    const std::shared_ptr<Storage> storage = parameter.borrower.lock();
    if (storage && is_wanted) lend(*storage, &whole);
  }
  units_[unit].is_present = true;
}

void Unsharding::drop(size_t unit) {
  for (const size_t index : model_->units[unit]) {
    if (const auto storage = parameters_[index].borrower.lock()) lend(*storage, nullptr);
  }
  units_[unit].is_present = false;
}

void Unsharding::join_backward_pass() {
  if (grad_enabled) fail(kName, "create_graph cannot go through a fully sharded module");
  if (std::exchange(backward_pass_, current_backward_pass()) != backward_pass_) steps_taken_ = 0;
}

void Unsharding::take_step() {
  const ShardedModel::Step step = model_->backward[steps_taken_++];
  const CallOverride name({kName, current_call.site, current_call.module});
  if (step.kind == ShardedModel::Step::kGather) return gather(step.unit);
  // A pass that is only after the inputs' gradients has none of the parameters'.
  if (const auto entry = entry_.lock(); entry && is_needed(*entry)) reduce(step.unit, *entry);
  if (units_[step.unit].is_dropped) drop(step.unit);
}

void Unsharding::take_all_steps() {
  while (steps_taken_ < model_->backward.size()) take_step();
}

// Some gradients, such as an embedding's, come with no use of their parameter to move things on.
void Unsharding::reduce_used_after(uint64_t time) {
  join_backward_pass();
  for (size_t next = steps_taken_; next < model_->backward.size(); ++next) {
    const ShardedModel::Step step = model_->backward[next];
    if (step.kind == ShardedModel::Step::kGather) continue;
    if (units_[step.unit].first_use <= time) return;
    while (steps_taken_ <= next) take_step();
  }
}

// This rank's share of the average, under the parameter's `gathered` sharding.
Array Unsharding::own_gradient(size_t index, const Node& entry) {
  const ShardedModel::Parameter& layout = model_->parameters[index];
  Parameter& parameter = parameters_[index];
  if (!parameter.shard.storage) fail(kName, "an earlier backward pass has freed the parameters");
  const Tensor gradient = take_gradient(entry, index);
  parameter.is_used = gradient.defined();
  if (!parameter.is_used) return filled_beside(parameter.shard, layout.gathered.box().sizes, 0);
  Array own = array_of(gradient);
  if (layout.visible) {
    own = piece_of(own, *layout.visible, ir::Why::kGradient);
  } else if (is_distributed(own)) {
    own = gathered(own, ir::Why::kGradient);
  }
  return converted(own, parameter.shard.dtype());
}

// One dimension of the mesh after another, so that each has one bucket for the unit.
void Unsharding::reduce(size_t unit, const Node& entry) {
  struct Share {
    size_t index;
    Array piece;
    Sharding sharding;
  };
  const Mesh& mesh = model_->mesh;
  std::vector<Share> shares;
  for (const size_t index : model_->units[unit]) {
    if (!parameters_[index].needs_gradient) continue;
    Sharding shared = model_->parameters[index].gathered;
    for (size_t dim = 0; dim < mesh.ndim(); ++dim) {
      shared.splits[shared.mesh->dim_of(mesh, dim)] = Split::partial(PartialOp::AVG);
    }
    shares.push_back({index, own_gradient(index, entry), std::move(shared)});
  }
  for (size_t dim = mesh.ndim(); dim-- > 0;) {
    for (auto& [index, piece, sharding] : shares) {
      const Sharding before = sharding;
      const size_t axis = sharding.mesh->dim_of(mesh, dim);
      sharding.splits[axis] = model_->parameters[index].stored->splits[axis];
      piece = reshard(piece, before, sharding, ir::Why::kGradient);
    }
  }
  for (const Share& share : shares) {
    parameters_[share.index].gradient = make_tensor(
        distributed_array(model_->parameters[share.index].stored, snapshot(share.piece)));
  }
}

void Unsharding::finish_backward(const Step& step) {
  join_backward_pass();
  take_all_steps();
  if (std::ranges::any_of(step.gradients, &Tensor::defined)) {
    fail(kName,
         "a gradient came after its parameter had been reduced, since a Function saved a parameter "
         "that it neither took nor used; set reshard_after_forward(false)");
  }
  std::vector<bool> used(parameters_.size(), true);
  if (model_->options.find_unused_parameters()) {
    for (size_t i = 0; i < used.size(); ++i) {
      used[i] = parameters_[i].is_used || !parameters_[i].needs_gradient;
    }
    used = true_anywhere(used, model_->mesh.everyone);
  }
  for (size_t i = 0; i < used.size(); ++i) {
    Tensor gradient = std::exchange(parameters_[i].gradient, {});
    if (used[i]) step.results[i] = std::move(gradient);
  }
}

}  // namespace tarry::core
