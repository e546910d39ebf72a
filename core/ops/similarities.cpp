// Layers that compare two inputs.
#include <tarry/layers.h>
#include <tarry/pointwise.h>
#include <tarry/products.h>

#include "core/ops/compose.h"

namespace tarry {

using namespace core;

namespace {

// The floor on the length changes its value, and not its gradient.
Tensor direction(const Tensor& x, int64_t dim, double eps) {
  const Tensor length = x.norm(2, dim, /*keepdim=*/true);
  return x / where(length < eps, length + (eps - length.detach()), length);
}

}  // namespace

Tensor bilinear(const Tensor& input1, const Tensor& input2, const Tensor& weight,
                const std::optional<Tensor>& bias) {
  TARRY_CALL("bilinear");
  check_dims_at_least(input1, 1);
  check_same_dtype(input1, input2);
  const auto batch = [](const Tensor& x) { return x.sizes().slice(0, x.dim() - 1); };
  if (input1.dim() != input2.dim() || batch(input1) != batch(input2) || weight.dim() != 3 ||
      weight.size(1) != input1.size(-1) || weight.size(2) != input2.size(-1) ||
      (is_given(bias) && !bias->sizes().equals(weight.size(0)))) {
    fail(call_name(),
         "got {}, {} and the weight {}, but need [..., I], [..., J], [O, I, J] and "
         "a bias [O]",
         describe(input1), describe(input2), describe(weight));
  }
  const Tensor pairs = input1.unsqueeze(-1) * input2.unsqueeze(-2);
  return linear(pairs.flatten(-2), weight.flatten(1), bias);
}

Tensor cosine_similarity(const Tensor& x1, const Tensor& x2, int64_t dim, double eps) {
  TARRY_CALL("cosine_similarity");
  const ScalarType dtype = result_type({x1, x2});
  check_real(dtype);
  const Aligned both(ir::wide(dtype), {x1, x2});
  const Tensor products =
      direction(both[0].tensor(), dim, eps) * direction(both[1].tensor(), dim, eps);
  return products.sum(dim).to(dtype);
}

Tensor pairwise_distance(const Tensor& x1, const Tensor& x2, double p, double eps, bool keepdim) {
  TARRY_CALL("pairwise_distance");
  return (x1 - x2 + eps).norm(p, -1, keepdim);
}

}  // namespace tarry
