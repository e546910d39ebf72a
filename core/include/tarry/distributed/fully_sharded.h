// Data-parallel training in which each rank keeps only its share of the parameters, and so of the
// gradients and the optimizer's state.
//
//   auto sharded = dist::fully_shard(model, mesh);
//   tarry::optim::AdamW optimizer(model->parameters());
//   loss_of(sharded(inputs)).backward();
//   optimizer.step();
//
// A parameter is gathered when the forward pass first needs it, and again for the backward pass.
// Every rank records the same collectives in the same order, whichever parameters it uses.
#pragma once

#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include <tarry/arg.h>
#include <tarry/distributed/device_mesh.h>
#include <tarry/nn/module.h>

namespace tarry::core {
class ShardedModel;
class Unsharding;
}  // namespace tarry::core

namespace tarry::detail {

template <typename T>
inline constexpr bool kHasTensors =
    std::is_same_v<T, Tensor> || std::is_same_v<T, std::optional<Tensor>> ||
    std::is_same_v<T, std::vector<Tensor>>;
template <typename... Items>
inline constexpr bool kHasTensors<std::tuple<Items...>> = (kHasTensors<Items> || ...);

}  // namespace tarry::detail

namespace tarry::distributed {

struct FullyShardOptions {
  // If false, gathered parameters stay for the backward pass: less traffic, and more memory.
  TARRY_ARG(bool, reshard_after_forward) = true;
  // The dtype in which parameters are gathered and used, and to which real inputs are converted.
  // Their shards and gradients keep their own.
  TARRY_ARG(std::optional<ScalarType>, param_dtype);
  // As for DistributedDataParallel.
  TARRY_ARG(bool, find_unused_parameters) = false;
  // Neighbouring parameters are gathered and dropped together, up to this size.
  TARRY_ARG(int64_t, unit_bytes) = int64_t{4} << 20;
};

// The part of FullyShardedDataParallel that does not depend on the module's type.
class ParameterSharder {
 public:
  ParameterSharder(const nn::Module& module, const DeviceMesh& mesh, FullyShardOptions options);

  // While it lives, the module's parameters are whole.
  class Forward {
   public:
    explicit Forward(const ParameterSharder& sharder);
    ~Forward();
    Forward(const Forward&) = delete;
    Forward& operator=(const Forward&) = delete;

    // Each output must pass through, to be safe from the end of the forward pass.
    Tensor output(const Tensor& tensor) const;
    std::vector<Tensor> output(std::vector<Tensor> tensors) const {
      for (Tensor& tensor : tensors) tensor = output(tensor);
      return tensors;
    }
    template <typename... Outputs>
    std::tuple<Outputs...> output(const std::tuple<Outputs...>& outputs) const {
      return std::apply([&](const auto&... each) { return std::tuple{output(each)...}; }, outputs);
    }

    void finish() const;

   private:
    std::shared_ptr<core::Unsharding> unsharding_;
  };

  // With each real tensor converted to param_dtype.
  Tensor input(const Tensor& tensor) const;
  std::optional<Tensor> input(const std::optional<Tensor>& tensor) const {
    return tensor ? std::optional(input(*tensor)) : std::nullopt;
  }
  std::vector<Tensor> input(std::vector<Tensor> tensors) const {
    for (Tensor& tensor : tensors) tensor = input(tensor);
    return tensors;
  }
  template <typename... Inputs>
  std::tuple<Inputs...> input(const std::tuple<Inputs...>& inputs) const {
    return std::apply([&](const auto&... each) { return std::tuple<Inputs...>(input(each)...); },
                      inputs);
  }
  template <typename Other, std::enable_if_t<!detail::kHasTensors<std::decay_t<Other>>, int> = 0>
  Other&& input(Other&& other) const {
    return std::forward<Other>(other);
  }

 private:
  std::shared_ptr<core::ShardedModel> model_;
};

// `Contained::forward` returns a Tensor, or a vector or tuple of them.
template <typename Contained>
class FullyShardedDataParallel {
 public:
  [[gnu::always_inline]] FullyShardedDataParallel(std::shared_ptr<Contained> module,
                                                  const DeviceMesh& mesh, FullyShardOptions options)
      : module_(std::move(module)), sharder_(*module_, mesh, options) {}

  // A collective.
  template <typename... Args>
  [[gnu::always_inline]] auto forward(Args&&... arguments) const {
    const ParameterSharder::Forward whole(sharder_);
    auto outputs = whole.output(module_->forward(sharder_.input(std::forward<Args>(arguments))...));
    whole.finish();
    return outputs;
  }
  template <typename... Args>
  [[gnu::always_inline]] auto operator()(Args&&... arguments) const {
    return forward(std::forward<Args>(arguments)...);
  }

  const std::shared_ptr<Contained>& module() const { return module_; }
  Contained* operator->() const { return module_.get(); }

 private:
  std::shared_ptr<Contained> module_;
  ParameterSharder sharder_;
};

// Makes the module's parameters distributed tensors, with the values of the mesh's first rank.
// Handles to them stay valid. They are sharded along the mesh's last dimension and replicated along
// any others, and gradients are averaged over all. For tensor parallelism too, first call
// parallelize_module() with another slice of the same mesh.
template <typename Contained>
[[nodiscard, gnu::always_inline]] inline FullyShardedDataParallel<Contained> fully_shard(
    std::shared_ptr<Contained> module, const DeviceMesh& mesh, FullyShardOptions options = {}) {
  return {std::move(module), mesh, options};
}

template <typename Contained>
[[nodiscard, gnu::always_inline]] inline FullyShardedDataParallel<Contained> fully_shard(
    const nn::ModuleHolder<Contained>& module, const DeviceMesh& mesh,
    FullyShardOptions options = {}) {
  return {module.ptr(), mesh, options};
}

}  // namespace tarry::distributed
