// Variances, deviations and covariances.
#include <tarry/pointwise.h>
#include <tarry/reductions.h>

#include "core/ops/axes.h"

namespace tarry {

using namespace core;

namespace {

using Pair = std::tuple<Tensor, Tensor>;

// Of a tensor over some dimensions. Each result is rounded only once.
class Spread {
 public:
  Spread(const Tensor& self, OptionalIntArrayRef dims, const std::optional<Scalar>& correction,
         bool keepdim)
      : dtype_(self.dtype()) {
    check_real(dtype_);
    const Axes axes(self, dims, keepdim);
    const Tensor x = widened(self);
    mean_ = x.mean(dims, /*keepdim=*/true);
    const double freedom = axes.count() - correction.value_or(1).toDouble();
    variance_ = axes.reduce(ir::ops::sum, (x - mean_).square()) / std::max(freedom, 0.0);
  }

  Tensor var() const { return variance_.to(dtype_); }
  Tensor std() const { return root(variance_, 2).to(dtype_); }
  Pair var_mean() const { return {var(), mean()}; }
  Pair std_mean() const { return {std(), mean()}; }

 private:
  Tensor mean() const { return reshaped(mean_, variance_.sizes()).to(dtype_); }

  ScalarType dtype_;
  Tensor mean_;
  Tensor variance_;
};

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a name.
#define SPREAD(Result, name)                                                               \
  Result name(const Tensor& self, bool unbiased) {                                         \
    TARRY_CALL(#name);                                                                     \
    return Spread(self, {}, unbiased, false).name();                                       \
  }                                                                                        \
  Result name(const Tensor& self, int dim) {                                               \
    TARRY_CALL(#name);                                                                     \
    return Spread(self, dim, {}, false).name();                                            \
  }                                                                                        \
  Result name(const Tensor& self, OptionalIntArrayRef dims, bool unbiased, bool keepdim) { \
    TARRY_CALL(#name);                                                                     \
    return Spread(self, dims, unbiased, keepdim).name();                                   \
  }                                                                                        \
  Result name(const Tensor& self, OptionalIntArrayRef dims,                                \
              const std::optional<Scalar>& correction, bool keepdim) {                     \
    TARRY_CALL(#name);                                                                     \
    return Spread(self, dims, correction, keepdim).name();                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

SPREAD(Tensor, var)
SPREAD(Tensor, std)
SPREAD(Pair, var_mean)
SPREAD(Pair, std_mean)

Tensor cov(const Tensor& self, int64_t correction) {
  TARRY_CALL("cov");
  check_not_bool(self.dtype());
  if (self.dim() > 2) fail(call_name(), "takes at most 2 dimensions, but got {}", describe(self));
  const ScalarType dtype = real_type(self.dtype());
  const Tensor rows =
      (self.dim() == 2 ? self : self.reshape({1, self.numel()})).to(ir::wide(dtype));
  const Tensor centred = rows - rows.mean(1, /*keepdim=*/true);
  const int64_t freedom = std::max<int64_t>(rows.size(1) - correction, 0);
  const Tensor matrix = (centred.mm(centred.t()) / freedom).to(dtype);
  return rows.size(0) == 1 ? reshaped(matrix, {}) : matrix;
}

Tensor corrcoef(const Tensor& self) {
  TARRY_CALL("corrcoef");
  const Tensor covariances = cov(self);
  // One, unless the variance is zero or not finite.
  if (covariances.dim() == 0) return covariances.div(covariances);
  const Tensor deviations = covariances.flatten().slice(0, 0, {}, covariances.size(0) + 1).sqrt();
  return (covariances / deviations.unsqueeze(1) / deviations).clamp(-1, 1);
}

}  // namespace tarry
