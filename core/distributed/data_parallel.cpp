#include <tarry/distributed/data_parallel.h>
#include <tarry/distributed/in_place.h>
#include <tarry/factories.h>

#include <algorithm>
#include <utility>

#include "core/autograd/custom.h"
#include "core/nn/parameters.h"
#include "core/record/call.h"
#include "core/record/record.h"
#include "core/tensor/impl.h"

namespace tarry::distributed {

struct GradientAverager::State {
  std::shared_ptr<nn::Module> module;
  ProcessGroup group;
  uint64_t latest_pass = 0;

  // Gradients become ready roughly in reverse order of registration, and slots keep their order.
  void average() const {
    std::vector<Tensor> parameters = nn::distinct(module->parameters());
    std::reverse(parameters.begin(), parameters.end());
    for (const Tensor& parameter : parameters) {
      if (!parameter.requires_grad()) continue;
      Tensor& gradient = parameter.mutable_grad();
      if (!gradient.defined()) gradient = zeros(parameter.sizes(), parameter.options());
      all_reduce_(gradient, ReduceOp::AVG, group);
    }
  }
};

GradientAverager::GradientAverager(std::shared_ptr<nn::Module> module, ProcessGroup group)
    : state_(std::make_shared<State>(State{std::move(module), group})) {
  TARRY_CALL("DistributedDataParallel");
  for (const Tensor& parameter : state_->module->parameters()) broadcast_(parameter, 0, group);
  for (const Tensor& buffer : state_->module->buffers()) broadcast_(buffer, 0, group);
}

Tensor GradientAverager::watch(const Tensor& output) const {
  TARRY_CALL("DistributedDataParallel");
  if (!output.defined() || !core::needs_backward(output)) return output;
  Tensor watched = core::make_tensor(core::snapshot(core::array_of(output)));
  core::attach_backward(output, watched, [state = state_](TensorList gradients) {
    const uint64_t pass = core::current_backward_pass();
    if (std::exchange(state->latest_pass, pass) != pass) {
      core::queue_callback([state] { state->average(); });
    }
    return gradients.vec();
  });
  return watched;
}

}  // namespace tarry::distributed
