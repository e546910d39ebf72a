// What modules, optimizers and clipping all do with parameters.
#pragma once

#include <tarry/tensor.h>

#include <unordered_set>
#include <vector>

namespace tarry::nn {

// Keeps the first place of each tensor, so that a tied parameter counts once.
inline std::vector<Tensor> distinct(TensorList parameters) {
  std::unordered_set<const void*> seen;
  std::vector<Tensor> kept;
  for (const Tensor& parameter : parameters) {
    if (seen.insert(parameter.unsafeGetTensorImpl()).second) kept.push_back(parameter);
  }
  return kept;
}

// The same values in new storage, by default on the same device.
inline Tensor detached_copy(const Tensor& tensor, std::optional<Device> device) {
  return tensor.detach().to(device.value_or(tensor.device()), /*non_blocking=*/false,
                            /*copy=*/true);
}

inline void zero_grad_of(const Tensor& parameter, bool set_to_none) {
  if (!parameter.defined() || !parameter.grad().defined()) return;
  Tensor& grad = parameter.mutable_grad();
  grad = set_to_none ? Tensor() : grad.detach().zero_();
}

}  // namespace tarry::nn
