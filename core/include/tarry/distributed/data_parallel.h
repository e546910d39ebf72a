// Keeps a module's replicas equal by averaging their gradients.
//
//   dist::DistributedDataParallel ddp(model);
//   loss_of(ddp(inputs)).backward();
//   optimizer.step();
//
// It only records one all_reduce per parameter, at the end of each backward() that passes through
// its output. The compiler makes the buckets, and overlaps them with the backward pass.
#pragma once

#include <functional>
#include <memory>
#include <tuple>
#include <vector>

#include <tarry/arg.h>
#include <tarry/distributed/process_group.h>
#include <tarry/nn/module.h>

namespace tarry::distributed {

struct DataParallelOptions {
  // Whether a parameter that has a gradient on no rank keeps none, rather than getting zeros. A
  // rank on which any is missing then blocks at the end of backward().
  TARRY_ARG(bool, find_unused_parameters) = false;
  // Whether rank 0's buffers go to the others with each averaging, and not only at the start.
  TARRY_ARG(bool, broadcast_buffers) = true;
};

// Takes this rank's gradient of one parameter, and records what is to replace it.
using CommHook = std::function<Tensor(const Tensor& gradient, ProcessGroup group)>;

// These average in 16 bits, which halves the traffic.
Tensor bf16_compress_hook(const Tensor& gradient, ProcessGroup group);
Tensor fp16_compress_hook(const Tensor& gradient, ProcessGroup group);

// The part of DistributedDataParallel that does not depend on the module's type.
class GradientAverager {
  struct State;

 public:
  // Gives every member the parameters and buffers of the group's rank 0.
  GradientAverager(std::shared_ptr<nn::Module> module, ProcessGroup group,
                   DataParallelOptions options = {});

  class NoSync {
   public:
    explicit NoSync(std::shared_ptr<State> state);
    ~NoSync();
    NoSync(const NoSync&) = delete;
    NoSync& operator=(const NoSync&) = delete;

   private:
    std::shared_ptr<State> state_;
  };

  // The gradients of forward passes made while the result lives only add up on each rank. The next
  // ordinary pass averages their sum.
  [[nodiscard]] NoSync no_sync() const { return NoSync(state_); }

  void register_comm_hook(CommHook hook) const;

  // Runs `train`, in which ranks may take different numbers of steps. One that has finished adds
  // zeros to the others' averages, and in the end all get the parameters and buffers of the rank
  // that went on longest. `train` may make no collectives of its own. Flushes and blocks.
  void join(const std::function<void()>& train, bool divide_by_initial_world_size = true) const;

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
  std::shared_ptr<State> state_;
};

// `Contained::forward` returns a Tensor, or a vector or tuple of them.
template <typename Contained>
class DistributedDataParallel : public GradientAverager {
 public:
  [[gnu::always_inline]] explicit DistributedDataParallel(std::shared_ptr<Contained> module,
                                                          ProcessGroup group = {},
                                                          DataParallelOptions options = {})
      : GradientAverager(module, group, options), module_(std::move(module)) {}
  [[gnu::always_inline]] explicit DistributedDataParallel(const nn::ModuleHolder<Contained>& module,
                                                          ProcessGroup group = {},
                                                          DataParallelOptions options = {})
      : DistributedDataParallel(module.ptr(), group, options) {}

  template <typename... Args>
  [[gnu::always_inline]] auto forward(Args&&... arguments) const {
    return watch(module_->forward(std::forward<Args>(arguments)...));
  }
  template <typename... Args>
  [[gnu::always_inline]] auto operator()(Args&&... arguments) const {
    return forward(std::forward<Args>(arguments)...);
  }

  const std::shared_ptr<Contained>& module() const { return module_; }
  Contained* operator->() const { return module_.get(); }

 private:
  std::shared_ptr<Contained> module_;
};

}  // namespace tarry::distributed
