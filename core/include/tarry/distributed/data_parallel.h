// Keeps a module's replicas equal by averaging their gradients.
//
//   dist::DistributedDataParallel ddp(model);
//   loss_of(ddp(inputs)).backward();
//   optimizer.step();
//
// It only records one all_reduce per parameter, at the end of each backward() that passes through
// its output. The compiler makes the buckets, and overlaps them with the backward pass.
#pragma once

#include <memory>
#include <tuple>
#include <vector>

#include <tarry/distributed/process_group.h>
#include <tarry/nn/module.h>

namespace tarry::distributed {

// The part of DistributedDataParallel that does not depend on the module's type.
class GradientAverager {
 public:
  // Gives every member the parameters and buffers of the group's rank 0.
  GradientAverager(std::shared_ptr<nn::Module> module, ProcessGroup group);

  // The same values, such that a backward pass through them ends by averaging the gradients. A
  // parameter without one counts as zeros, so ranks may use different parameters.
  Tensor watch(const Tensor& output) const;
  std::vector<Tensor> watch(std::vector<Tensor> outputs) const {
    for (Tensor& output : outputs) output = watch(output);
    return outputs;
  }
  template <typename... Outputs>
  std::tuple<Outputs...> watch(const std::tuple<Outputs...>& outputs) const {
    return std::apply([&](const auto&... each) { return std::tuple{watch(each)...}; }, outputs);
  }

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// `Contained::forward` returns a Tensor, or a vector or tuple of them.
template <typename Contained>
class DistributedDataParallel {
 public:
  [[gnu::always_inline]] explicit DistributedDataParallel(std::shared_ptr<Contained> module,
                                                          ProcessGroup group = {})
      : module_(std::move(module)), averager_(module_, group) {}
  [[gnu::always_inline]] explicit DistributedDataParallel(const nn::ModuleHolder<Contained>& module,
                                                          ProcessGroup group = {})
      : DistributedDataParallel(module.ptr(), group) {}

  template <typename... Args>
  [[gnu::always_inline]] auto forward(Args&&... arguments) const {
    return averager_.watch(module_->forward(std::forward<Args>(arguments)...));
  }
  template <typename... Args>
  [[gnu::always_inline]] auto operator()(Args&&... arguments) const {
    return forward(std::forward<Args>(arguments)...);
  }

  const std::shared_ptr<Contained>& module() const { return module_; }
  Contained* operator->() const { return module_.get(); }

 private:
  std::shared_ptr<Contained> module_;
  GradientAverager averager_;
};

}  // namespace tarry::distributed
