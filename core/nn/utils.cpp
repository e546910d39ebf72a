#include <tarry/nn/utils.h>

#include <tarry/autograd.h>
#include <tarry/pointwise.h>
#include <tarry/shape.h>

#include <cmath>

#include "core/nn/parameters.h"
#include "core/record/call.h"
#include "ir/fail.h"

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

}  // namespace tarry::nn::utils
