#include <tarry/pointwise.h>
#include <tarry/reductions.h>

#include <cmath>

#include "core/autograd/gradient.h"
#include "core/ops/compose.h"

namespace tarry {

using namespace core;
namespace ops = ir::ops;

namespace {

// The dimensions that a call reduces, for tensors of one shape.
class Axes {
 public:
  Axes(const Tensor& self, IntArrayRef dims, bool keepdim)
      : sizes_(self.sizes()), dims_(wrap_dims(dims, self.dim())), keepdim_(keepdim) {
    if (dims.empty() || sizes_.empty()) dims_ = all_dims(sizes_.size());
    std::sort(dims_.begin(), dims_.end());
  }

  // How many elements go into each result.
  int64_t count() const {
    int64_t count = 1;
    for (const int64_t dim : dims_) count *= sizes_[dim];
    return count;
  }

  const Axes& nonempty() const {
    if (count() == 0) {
      fail(call_name(), "needs an element, but dims {} of sizes {} hold none", ir::to_string(dims_),
           ir::to_string(sizes_));
    }
    return *this;
  }

  Tensor reduce(const ir::OpDef& op, const Tensor& x) const {
    if (dims_.empty()) return x.clone();
    Tensor result = dispatch(op, {x}, dims_);
    return keepdim_ ? reshaped(std::move(result), with_ones_at(sizes_, dims_)) : result;
  }

 private:
  IntArrayRef sizes_;
  DimVector dims_;
  bool keepdim_;
};

ScalarType accumulation_type(const Tensor& self, std::optional<ScalarType> dtype) {
  return dtype.value_or(self.is_floating_point() ? self.dtype() : kInt64);
}

// A sum or a product. The kernels have no bool arithmetic.
Tensor accumulate(const ir::OpDef& op, const Tensor& self, const Axes& axes,
                  std::optional<ScalarType> requested) {
  const ScalarType dtype = accumulation_type(self, requested);
  return axes.reduce(op, self.to(dtype).to(dtype == kBool ? kInt64 : dtype)).to(dtype);
}

Tensor position(const ir::OpDef& op, const Tensor& self, std::optional<int64_t> dim, bool keepdim) {
  if (dim && self.dim() > 0) return Axes(self, *dim, keepdim).nonempty().reduce(op, self);
  if (dim) wrap_dim(*dim, 0);
  const DimVector sizes(keepdim ? self.dim() : 0, 1);
  return reshaped(position(op, self.detach().reshape(-1), 0, false), sizes);
}

// The value is read at the position, so that it alone gets the gradient.
std::tuple<Tensor, Tensor> extreme_along(const ir::OpDef& op, const Tensor& self, int64_t dim,
                                         bool keepdim) {
  Tensor index = position(op, self, dim, /*keepdim=*/true);
  Tensor value = self.gather(dim, index);
  if (keepdim) return {std::move(value), std::move(index)};
  return {standalone(value.squeeze(dim)), standalone(index.squeeze(dim))};
}

// x^(1 / p), with gradient zero at zero, where norms and deviations have a kink.
Tensor root(const Tensor& x, double p) {
  static constexpr Gradient kGradient = {
      {kA | kResult, [](Context& c) {
         const Tensor is_zero = c.a() == 0;
         const Tensor slope = c.result() / (where(is_zero, 1, c.a()) * c.operand(1).scalar());
         return where(is_zero, 0, c.grad() * slope);
       }}};
  return with_gradient(kGradient, {x, p}, [&] { return x.pow(1 / p); });
}

Tensor wide_variance(const Tensor& self, IntArrayRef dims, bool unbiased, bool keepdim) {
  check_real(self.dtype());
  const Axes axes(self, dims, keepdim);
  const Tensor x = widened(self);
  const Tensor squares = axes.reduce(ops::sum, (x - x.mean(dims, /*keepdim=*/true)).square());
  return squares / std::max<int64_t>(axes.count() - (unbiased ? 1 : 0), 0);
}

Tensor wide_norm(const Tensor& x, double p, const Axes& axes) {
  if (p == 0) return axes.reduce(ops::sum, x.sign().abs() + x.isnan());
  if (p == 1) return axes.reduce(ops::sum, x.abs());
  if (std::isinf(p)) return axes.nonempty().reduce(p > 0 ? ops::max : ops::min, x.abs());
  if (p == 2) return root(axes.reduce(ops::sum, x.square()), p);
  // Below 1, the power's slope at zero is infinite, and must not reach the element.
  const Tensor size = p < 1 ? where(x == 0, 0, x.abs()) : x.abs();
  return root(axes.reduce(ops::sum, size.pow(p)), p);
}

// `all` is the least truth value and `any` the greatest. As in LibTorch, u8 stays u8.
Tensor truth(bool is_all, const Tensor& self, const Axes& axes) {
  const Tensor bools = self.to(kBool);
  const Tensor result = axes.count() > 0
                            ? axes.reduce(is_all ? ops::min : ops::max, bools)
                            : axes.reduce(is_all ? ops::prod : ops::sum, bools.to(kInt64)) != 0;
  return result.to(self.dtype() == kUInt8 ? kUInt8 : kBool);
}

}  // namespace

Tensor sum(const Tensor& self, std::optional<ScalarType> dtype) {
  TARRY_CALL("sum");
  return sum(self, {}, false, dtype);
}

Tensor sum(const Tensor& self, IntArrayRef dims, bool keepdim, std::optional<ScalarType> dtype) {
  TARRY_CALL("sum");
  return accumulate(ops::sum, self, {self, dims, keepdim}, dtype);
}

Tensor prod(const Tensor& self, std::optional<ScalarType> dtype) {
  TARRY_CALL("prod");
  return accumulate(ops::prod, self, {self, {}, false}, dtype);
}

Tensor prod(const Tensor& self, int64_t dim, bool keepdim, std::optional<ScalarType> dtype) {
  TARRY_CALL("prod");
  return accumulate(ops::prod, self, {self, dim, keepdim}, dtype);
}

Tensor mean(const Tensor& self, std::optional<ScalarType> dtype) {
  TARRY_CALL("mean");
  return mean(self, {}, false, dtype);
}

Tensor mean(const Tensor& self, IntArrayRef dims, bool keepdim, std::optional<ScalarType> dtype) {
  TARRY_CALL("mean");
  const ScalarType result = dtype.value_or(self.dtype());
  check_real(result);
  const Axes axes(self, dims, keepdim);
  return (axes.reduce(ops::sum, self.to(ir::wide(result))) / axes.count()).to(result);
}

Tensor cumsum(const Tensor& self, int64_t dim, std::optional<ScalarType> dtype) {
  TARRY_CALL("cumsum");
  dim = wrap_dim(dim, self.dim());
  const Tensor x = self.to(accumulation_type(self, dtype));
  check_not_bool(x.dtype());
  return x.dim() == 0 ? x.clone() : dispatch(ops::cumsum, {x}, dim);
}

Tensor amax(const Tensor& self, IntArrayRef dims, bool keepdim) {
  TARRY_CALL("amax");
  return Axes(self, dims, keepdim).nonempty().reduce(ops::max, self);
}

Tensor amin(const Tensor& self, IntArrayRef dims, bool keepdim) {
  TARRY_CALL("amin");
  return Axes(self, dims, keepdim).nonempty().reduce(ops::min, self);
}

Tensor max(const Tensor& self) {
  TARRY_CALL("max");
  return amax(self);
}

Tensor min(const Tensor& self) {
  TARRY_CALL("min");
  return amin(self);
}

Tensor max(const Tensor& self, const Tensor& other) {
  TARRY_CALL("max");
  return maximum(self, other);
}

Tensor min(const Tensor& self, const Tensor& other) {
  TARRY_CALL("min");
  return minimum(self, other);
}

std::tuple<Tensor, Tensor> max(const Tensor& self, int64_t dim, bool keepdim) {
  TARRY_CALL("max");
  return extreme_along(ops::argmax, self, dim, keepdim);
}

std::tuple<Tensor, Tensor> min(const Tensor& self, int64_t dim, bool keepdim) {
  TARRY_CALL("min");
  return extreme_along(ops::argmin, self, dim, keepdim);
}

Tensor argmax(const Tensor& self, std::optional<int64_t> dim, bool keepdim) {
  TARRY_CALL("argmax");
  check_not_bool(self.dtype());
  return position(ops::argmax, self, dim, keepdim);
}

Tensor argmin(const Tensor& self, std::optional<int64_t> dim, bool keepdim) {
  TARRY_CALL("argmin");
  check_not_bool(self.dtype());
  return position(ops::argmin, self, dim, keepdim);
}

Tensor var(const Tensor& self, bool unbiased) {
  TARRY_CALL("var");
  return var(self, {}, unbiased);
}

Tensor var(const Tensor& self, int dim) {
  TARRY_CALL("var");
  return var(self, dim, true);
}

Tensor var(const Tensor& self, IntArrayRef dims, bool unbiased, bool keepdim) {
  TARRY_CALL("var");
  return wide_variance(self, dims, unbiased, keepdim).to(self.dtype());
}

Tensor std(const Tensor& self, bool unbiased) {
  TARRY_CALL("std");
  return std(self, {}, unbiased);
}

Tensor std(const Tensor& self, int dim) {
  TARRY_CALL("std");
  return std(self, dim, true);
}

Tensor std(const Tensor& self, IntArrayRef dims, bool unbiased, bool keepdim) {
  TARRY_CALL("std");
  return root(wide_variance(self, dims, unbiased, keepdim), 2).to(self.dtype());
}

Tensor norm(const Tensor& self, const Scalar& p) {
  TARRY_CALL("norm");
  return norm(self, p, {});
}

Tensor norm(const Tensor& self, const std::optional<Scalar>& p, IntArrayRef dims, bool keepdim) {
  TARRY_CALL("norm");
  check_real(self.dtype());
  return wide_norm(widened(self), p.value_or(2).toDouble(), {self, dims, keepdim}).to(self.dtype());
}

Tensor all(const Tensor& self) {
  TARRY_CALL("all");
  return truth(/*is_all=*/true, self, {self, {}, false});
}

Tensor all(const Tensor& self, int64_t dim, bool keepdim) {
  TARRY_CALL("all");
  return truth(/*is_all=*/true, self, {self, dim, keepdim});
}

Tensor any(const Tensor& self) {
  TARRY_CALL("any");
  return truth(/*is_all=*/false, self, {self, {}, false});
}

Tensor any(const Tensor& self, int64_t dim, bool keepdim) {
  TARRY_CALL("any");
  return truth(/*is_all=*/false, self, {self, dim, keepdim});
}

bool equal(const Tensor& self, const Tensor& other) {
  TARRY_CALL("equal");
  check_same_device(self, other);
  return self.sizes() == other.sizes() && (self == other).all().item<bool>();
}

bool allclose(const Tensor& self, const Tensor& other, double rtol, double atol, bool equal_nan) {
  TARRY_CALL("allclose");
  return isclose(self, other, rtol, atol, equal_nan).all().item<bool>();
}

}  // namespace tarry
