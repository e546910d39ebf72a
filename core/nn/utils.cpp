#include <tarry/nn/utils.h>

#include <tarry/autograd.h>
#include <tarry/pointwise.h>
#include <tarry/shape.h>

#include <cmath>

#include "core/nn/parameters.h"
#include "core/ops/compose.h"

namespace tarry::nn::utils {
namespace {

Tensor joint_norm(const std::vector<Tensor>& tensors, double p) {
  std::vector<Tensor> norms;
  norms.reserve(tensors.size());
  for (const Tensor& tensor : tensors) norms.push_back(tensor.norm(p).to(tensors[0].device()));
  return stack(norms).norm(p);
}

}  // namespace

double clip_grad_norm_(TensorList parameters, double max_norm, double norm_type,
                       bool error_if_nonfinite) {
  TARRY_CALL("clip_grad_norm_");
  const NoGradGuard no_grad;
  std::vector<Tensor> grads;
  for (const Tensor& parameter : distinct(parameters)) {
    const Tensor& grad = parameter.grad();
    if (grad.defined() && grad.numel() > 0) grads.push_back(grad);
  }
  if (grads.empty()) return 0;

  const Tensor norm = joint_norm(grads, norm_type);
  if (error_if_nonfinite && !std::isfinite(norm.item<double>())) {
    fail("clip_grad_norm_", "the norm of the gradients is {}, and error_if_nonfinite is set",
         norm.item<double>());
  }
  // Scaling even by one keeps the plan the same whether or not this step is clipped.
  const Tensor scale = (max_norm / (norm + 1e-6)).clamp_max(1.0);
  for (const Tensor& grad : grads) grad.mul_(scale.to(grad.device()));
  return norm.item<double>();
}

void clip_grad_value_(TensorList parameters, double clip_value) {
  TARRY_CALL("clip_grad_value_");
  const NoGradGuard no_grad;
  for (const Tensor& parameter : parameters) {
    if (parameter.grad().defined()) parameter.grad().clamp_(-clip_value, clip_value);
  }
}

Tensor parameters_to_vector(TensorList parameters) {
  TARRY_CALL("parameters_to_vector");
  std::vector<Tensor> pieces;
  pieces.reserve(parameters.size());
  for (const Tensor& parameter : parameters) pieces.push_back(parameter.flatten());
  return cat(pieces);
}

void vector_to_parameters(const Tensor& vector, TensorList parameters) {
  TARRY_CALL("vector_to_parameters");
  int64_t total = 0;
  for (const Tensor& parameter : parameters) total += parameter.numel();
  if (vector.dim() != 1 || vector.numel() < total) {
    fail(core::call_name(), "the parameters need a vector of {} elements, but got {}", total,
         core::describe(vector));
  }
  int64_t start = 0;
  for (const Tensor& parameter : parameters) {
    parameter.set_data(vector.detach().narrow(0, start, parameter.numel()).view_as(parameter));
    start += parameter.numel();
  }
}

}  // namespace tarry::nn::utils
