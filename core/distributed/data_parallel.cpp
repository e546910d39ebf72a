#include <tarry/autograd.h>
#include <tarry/distributed/collectives.h>
#include <tarry/distributed/data_parallel.h>
#include <tarry/distributed/in_place.h>
#include <tarry/factories.h>
#include <tarry/pointwise.h>

#include <algorithm>
#include <utility>

#include "core/autograd/custom.h"
#include "core/distributed/parameters.h"
#include "core/nn/parameters.h"
#include "core/ops/compose.h"
#include "core/record/record.h"
#include "core/sharding/view.h"

namespace tarry::distributed {
namespace {

// Dividing first keeps the sum within f16's range.
Tensor average_in(ScalarType dtype, const Tensor& gradient, ProcessGroup group) {
  const Tensor share = (gradient / group.size()).to(dtype);
  return all_reduce(share, ReduceOp::SUM, group).to(gradient.scalar_type());
}

// Ranks of one mesh hold different pieces, or have already added up their gradients.
void check_across_meshes(const Tensor& tensor, ProcessGroup group) {
  const core::ShardingPtr sharding = core::sharding_of(core::array_of(tensor));
  if (!sharding) return;
  const auto is_in_group = [&](int rank) { return std::ranges::count(group.ranks(), rank) > 0; };
  if (std::ranges::count_if(sharding->mesh->ranks, is_in_group) < 2) return;
  fail(core::call_name(),
       "the module is spread over {}, so the group may have only one of those ranks; give it "
       "that of the other dimension, such as mesh.group(\"dp\")",
       to_string(*sharding->mesh));
}

}  // namespace

Tensor bf16_compress_hook(const Tensor& gradient, ProcessGroup group) {
  TARRY_CALL("bf16_compress_hook");
  return average_in(kBFloat16, gradient, group);
}

Tensor fp16_compress_hook(const Tensor& gradient, ProcessGroup group) {
  TARRY_CALL("fp16_compress_hook");
  return average_in(kFloat16, gradient, group);
}

struct GradientAverager::State {
  struct Join {
    bool divides_by_all = true;
    int64_t steps = 0;
  };

  std::shared_ptr<nn::Module> module;
  ProcessGroup group;
  DataParallelOptions options;
  CommHook hook = nullptr;
  int no_sync_guards = 0;
  std::optional<Join> join = {};
  uint64_t latest_pass = 0;

  // Gradients become ready roughly in reverse order of registration, and slots keep their order.
  std::vector<Tensor> trained_parameters() const {
    std::vector<Tensor> parameters = nn::distinct(module->parameters());
    std::erase_if(parameters, [](const Tensor& parameter) { return !parameter.requires_grad(); });
    std::ranges::reverse(parameters);
    return parameters;
  }

  void copy_from(int root, const std::vector<Tensor>& tensors) const {
    for (const Tensor& tensor : nn::distinct(tensors)) core::take_values_of(root, tensor, group);
  }

  // How many ranks are still training, on the device of their gradients.
  Tensor count_active(bool is_active) const {
    const std::vector<Tensor> parameters = module->parameters();
    const Device device = parameters.empty() ? kCPU : parameters[0].device();
    return all_reduce(full({}, is_active, TensorOptions(kFloat32).device(device)), ReduceOp::SUM,
                      group);
  }

  void average(const Tensor& gradient) const {
    if (!hook) {
      all_reduce_(gradient, ReduceOp::AVG, group);
      return;
    }
    Tensor replacement;
    {
      const core::CallOverride users_code({});
      replacement = hook(gradient, group);
    }
    if (!replacement.defined() || replacement.sizes() != gradient.sizes()) {
      fail("DistributedDataParallel", "the comm hook was given {}, but returned {}",
           core::describe(gradient),
           replacement.defined() ? core::describe(replacement) : "nothing");
    }
    gradient.copy_(replacement);
  }

  // Replaces each by its average, or by nothing if that is the option for one that no rank has.
  void average(const std::vector<Tensor>& parameters, std::vector<Tensor>& gradients) const {
    std::vector<bool> used;
    for (size_t i = 0; i < parameters.size(); ++i) {
      used.push_back(gradients[i].defined());
      if (!used[i]) gradients[i] = zeros_like(parameters[i], MemoryFormat::Contiguous);
      average(core::own_elements(gradients[i]));
    }
    if (!options.find_unused_parameters()) return;
    used = core::true_anywhere(used, group);
    for (size_t i = 0; i < used.size(); ++i) {
      if (!used[i]) gradients[i].reset();
    }
  }

  void end_backward() {
    const NoGradGuard no_grad;
    const Tensor active = join ? count_active(true) : Tensor();
    const std::vector<Tensor> parameters = trained_parameters();
    std::vector<Tensor> gradients;
    gradients.reserve(parameters.size());
    for (const Tensor& parameter : parameters) gradients.push_back(parameter.grad());
    average(parameters, gradients);
    for (size_t i = 0; i < parameters.size(); ++i) {
      if (join && !join->divides_by_all && gradients[i].defined()) {
        gradients[i].mul_((group.size() / active).to(gradients[i].device()));
      }
      parameters[i].mutable_grad() = std::move(gradients[i]);
    }
    if (join) ++join->steps;
    if (!join && options.broadcast_buffers()) copy_from(0, module->buffers());
  }

  // Makes the collectives of the ranks that are still training, until none is.
  void shadow_the_others() const {
    const NoGradGuard no_grad;
    const std::vector<Tensor> parameters = trained_parameters();
    while (count_active(false).item<float>() > 0) {
      std::vector<Tensor> none(parameters.size());
      average(parameters, none);
    }
  }
};

GradientAverager::GradientAverager(std::shared_ptr<nn::Module> module, ProcessGroup group,
                                   DataParallelOptions options)
    : state_(std::make_shared<State>(State{std::move(module), group, options})) {
  TARRY_CALL("DistributedDataParallel");
  for (const Tensor& parameter : state_->module->parameters())
    check_across_meshes(parameter, group);
  state_->copy_from(0, state_->module->parameters());
  state_->copy_from(0, state_->module->buffers());
}

GradientAverager::NoSync::NoSync(std::shared_ptr<State> state) : state_(std::move(state)) {
  ++state_->no_sync_guards;
}

GradientAverager::NoSync::~NoSync() { --state_->no_sync_guards; }

void GradientAverager::register_comm_hook(CommHook hook) const { state_->hook = std::move(hook); }

void GradientAverager::join(const std::function<void()>& train,
                            bool divide_by_initial_world_size) const {
  if (state_->join) fail("join", "another is under way");
  state_->join = {divide_by_initial_world_size};
  try {
    train();
  } catch (...) {
    state_->join.reset();
    throw;
  }
  TARRY_CALL("join");
  const int64_t steps = std::exchange(state_->join, std::nullopt)->steps;
  state_->shadow_the_others();
  const Tensor all_steps = all_gather(full({}, steps, TensorOptions(kCPU)), state_->group);
  const std::vector<int64_t> counts = all_steps.to_vector<int64_t>();
  const auto longest = static_cast<int>(std::ranges::max_element(counts) - counts.begin());
  state_->copy_from(longest, state_->module->parameters());
  state_->copy_from(longest, state_->module->buffers());
}

Tensor GradientAverager::watch(const Tensor& output) const {
  TARRY_CALL("DistributedDataParallel");
  if (state_->no_sync_guards > 0 || !output.defined() || !core::needs_backward(output))
    return output;
  Tensor watched = core::make_tensor(core::snapshot(core::array_of(output)));
  core::attach_backward(output, watched, [state = state_](TensorList gradients) {
    const uint64_t pass = core::current_backward_pass();
    if (std::exchange(state->latest_pass, pass) != pass) {
      core::queue_callback([state] { state->end_backward(); });
    }
    return gradients.vec();
  });
  return watched;
}

}  // namespace tarry::distributed
