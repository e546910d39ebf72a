#include <tarry/pointwise.h>
#include <tarry/reductions.h>

#include <cmath>

#include "core/ops/axes.h"

namespace tarry {

using namespace core;
namespace ops = ir::ops;

namespace {

Tensor wide_norm(const Tensor& x, double p, const Axes& axes) {
  if (p == 0) return axes.reduce(ops::sum, x.sign().abs() + x.isnan());
  if (p == 1) return axes.reduce(ops::sum, x.abs());
  if (p < 0 || std::isinf(p)) axes.nonempty();
  if (std::isinf(p)) return axes.reduce(p > 0 ? ops::max : ops::min, x.abs());
  if (p == 2) return root(axes.reduce(ops::sum, x.square()), p);
  // Below 1, the power's slope at zero is infinite, and must not reach the element.
  const Tensor size = p < 1 ? where(x == 0, 0, x.abs()) : x.abs();
  return root(axes.reduce(ops::sum, size.pow(p)), p);
}

Tensor vector_norm(const Tensor& self, const std::optional<Scalar>& p, OptionalIntArrayRef dims,
                   bool keepdim, std::optional<ScalarType> requested = {}) {
  check_real(self.dtype());
  const ScalarType dtype = requested.value_or(self.dtype());
  if (promote_types(self.dtype(), dtype) != dtype) {
    fail(call_name(), "{} cannot be narrowed to {}", describe(self), ir::name_of(dtype));
  }
  const Axes axes(self, dims, keepdim);
  return wide_norm(self.to(ir::wide(dtype)), p.value_or(2).toDouble(), axes).to(dtype);
}

void check_at_most_two(IntArrayRef dims) {
  if (dims.size() > 2) {
    fail(call_name(), "takes at most 2 dimensions, but got {}", ir::to_string(dims));
  }
}

bool multiplies(int64_t compute_mode, const Tensor& x1, const Tensor& x2) {
  constexpr int64_t kFewRows = 25;
  if (compute_mode < 0 || compute_mode > 2) {
    fail(call_name(), "the compute mode must be 0, 1 or 2, but is {}", compute_mode);
  }
  return compute_mode == 0 ? std::max(x1.size(-2), x2.size(-2)) > kFewRows : compute_mode == 1;
}

// |a - b|^2 = |a|^2 + |b|^2 - 2 a.b, which rounding can take below zero.
Tensor distances_by_product(const Tensor& x1, const Tensor& x2) {
  const Tensor lengths = x1.square().sum(-1, true) + x2.square().sum(-1).unsqueeze(-2);
  const Tensor squares = lengths - 2 * x1.matmul(x2.mT());
  return root(where(squares < 0, 0, squares), 2);
}

}  // namespace

Tensor norm(const Tensor& self, const Scalar& p) {
  TARRY_CALL("norm");
  return vector_norm(self, p, {}, false);
}

Tensor norm(const Tensor& self, const std::optional<Scalar>& p, ScalarType dtype) {
  TARRY_CALL("norm");
  return vector_norm(self, p, {}, false, dtype);
}

Tensor norm(const Tensor& self, const std::optional<Scalar>& p, IntArrayRef dims, bool keepdim) {
  TARRY_CALL("norm");
  return vector_norm(self, p, dims, keepdim);
}

Tensor norm(const Tensor& self, const std::optional<Scalar>& p, IntArrayRef dims, bool keepdim,
            ScalarType dtype) {
  TARRY_CALL("norm");
  return vector_norm(self, p, dims, keepdim, dtype);
}

Tensor frobenius_norm(const Tensor& self, IntArrayRef dims, bool keepdim) {
  TARRY_CALL("frobenius_norm");
  check_at_most_two(dims);
  return vector_norm(self, 2, dims, keepdim);
}

Tensor linalg_vector_norm(const Tensor& self, const Scalar& ord, OptionalIntArrayRef dims,
                          bool keepdim, std::optional<ScalarType> dtype) {
  TARRY_CALL("linalg_vector_norm");
  return vector_norm(self, ord, dims, keepdim, dtype);
}

Tensor linalg_norm(const Tensor& self, std::nullopt_t /*ord*/, OptionalIntArrayRef dims,
                   bool keepdim, std::optional<ScalarType> dtype) {
  TARRY_CALL("linalg_norm");
  if (dims) check_at_most_two(*dims);
  return vector_norm(self, 2, dims, keepdim, dtype);
}

Tensor linalg_norm(const Tensor& self, const std::optional<Scalar>& ord, detail::OneDim dim,
                   bool keepdim, std::optional<ScalarType> dtype) {
  TARRY_CALL("linalg_norm");
  return vector_norm(self, ord, dim.dim, keepdim, dtype);
}

Tensor linalg_matrix_norm(const Tensor& self) {
  TARRY_CALL("linalg_matrix_norm");
  check_dims_at_least(self, 2);
  return vector_norm(self, 2, {-2, -1}, false);
}

Tensor renorm(const Tensor& self, const Scalar& p, int64_t dim, const Scalar& maxnorm) {
  TARRY_CALL("renorm");
  check_dims_at_least(self, 2);
  if (!(p.toDouble() > 0 && maxnorm.toDouble() >= 0)) {
    fail(call_name(), "p, {}, must be above 0, and maxnorm, {}, at least 0", p.toDouble(),
         maxnorm.toDouble());
  }
  dim = wrap_dim(dim, self.dim());
  DimVector others;
  for (int64_t other = 0; other < self.dim(); ++other) {
    if (other != dim) others.push_back(other);
  }
  constexpr double kMargin = 1e-7;
  const Tensor x = widened(self).contiguous();
  const Tensor norms = vector_norm(x, p, others, /*keepdim=*/true);
  return (x * where(norms > maxnorm, maxnorm / (norms + kMargin), 1)).to(self.dtype());
}

Tensor dist(const Tensor& self, const Tensor& other, const Scalar& p) {
  TARRY_CALL("dist");
  return vector_norm(self - other, p, {}, false);
}

Tensor cdist(const Tensor& x1, const Tensor& x2, double p, std::optional<int64_t> compute_mode) {
  TARRY_CALL("cdist");
  check_dims_at_least(x1, 2);
  check_dims_at_least(x2, 2);
  check_real(x1.dtype());
  check_same_dtype(x1, x2);
  if (x1.size(-1) != x2.size(-1)) {
    fail(call_name(), "{} and {} must have rows of one length", describe(x1), describe(x2));
  }
  if (!(p >= 0)) fail(call_name(), "p must be at least 0, but is {}", p);
  const Tensor a = widened(x1);
  const Tensor b = widened(x2);
  if (multiplies(compute_mode.value_or(0), a, b) && p == 2) {
    return distances_by_product(a, b).to(x1.dtype());
  }
  return vector_norm(a.unsqueeze(-2) - b.unsqueeze(-3), p, -1, false).to(x1.dtype());
}

}  // namespace tarry
