#include <tarry/factories.h>
#include <tarry/pointwise.h>
#include <tarry/reductions.h>

#include "core/autograd/history.h"
#include "core/ops/axes.h"

namespace tarry {

using namespace core;
namespace ops = ir::ops;

namespace {

IntArrayRef as_list(const std::optional<int64_t>& dim) {
  return dim ? IntArrayRef(*dim) : IntArrayRef();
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

// `all` is the least truth value and `any` the greatest. As in LibTorch, u8 stays u8.
Tensor truth(bool is_all, const Tensor& self, OptionalIntArrayRef dims, bool keepdim) {
  const ScalarType dtype = self.dtype() == kUInt8 ? kUInt8 : kBool;
  const Tensor bools = self.to(kBool);
  if (dims && dims->empty()) return bools.to(dtype).clone();
  const Axes axes(self, dims, keepdim);
  const Tensor result = axes.count() > 0
                            ? axes.reduce(is_all ? ops::min : ops::max, bools)
                            : axes.reduce(is_all ? ops::prod : ops::sum, bools.to(kInt64)) != 0;
  return result.to(dtype);
}

}  // namespace

Tensor sum(const Tensor& self, std::optional<ScalarType> dtype) {
  TARRY_CALL("sum");
  return labelled(sum(self, {}, false, dtype), {});
}

Tensor sum(const Tensor& self, OptionalIntArrayRef dims, bool keepdim,
           std::optional<ScalarType> dtype) {
  TARRY_CALL("sum");
  return labelled(accumulate(ops::sum, self, {self, dims, keepdim}, dtype),
                  {"sum", "SumBackward1"});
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
  return labelled(mean(self, {}, false, dtype), {});
}

Tensor mean(const Tensor& self, OptionalIntArrayRef dims, bool keepdim,
            std::optional<ScalarType> dtype) {
  TARRY_CALL("mean");
  const ScalarType result = dtype.value_or(self.dtype());
  check_real(result);
  const Axes axes(self, dims, keepdim);
  const Tensor total = axes.reduce(ops::sum, self.to(ir::wide(result)));
  return labelled((total / axes.count()).to(result), {"mean", "MeanBackward1"});
}

Tensor nansum(const Tensor& self, OptionalIntArrayRef dims, bool keepdim,
              std::optional<ScalarType> dtype) {
  TARRY_CALL("nansum");
  return sum(self.masked_fill(self.isnan(), 0), dims, keepdim, dtype);
}

Tensor nanmean(const Tensor& self, OptionalIntArrayRef dims, bool keepdim,
               std::optional<ScalarType> dtype) {
  TARRY_CALL("nanmean");
  const ScalarType result = dtype.value_or(self.dtype());
  check_real(self.dtype());
  check_real(result);
  const Tensor count = sum(~self.isnan(), dims, keepdim);
  return (nansum(self, dims, keepdim, ir::wide(result)) / count).to(result);
}

// The shift by the greatest element keeps the sum finite, and cancels in the result.
Tensor logsumexp(const Tensor& self, IntArrayRef dims, bool keepdim) {
  TARRY_CALL("logsumexp");
  const ScalarType dtype = real_type(self.dtype());
  const Tensor x = self.to(ir::wide(dtype));
  const Axes axes(x, dims, keepdim);
  if (axes.count() == 0) return axes.reduce(ops::sum, x).log().to(dtype);
  const Tensor shift = x.detach().amax(dims, /*keepdim=*/true).nan_to_num(0, 0, 0);
  const Tensor total = axes.reduce(ops::sum, (x - shift).exp());
  return (total.log() + shift.view(total.sizes())).to(dtype);
}

Tensor count_nonzero(const Tensor& self, std::optional<int64_t> dim) {
  TARRY_CALL("count_nonzero");
  return count_nonzero(self, as_list(dim));
}

Tensor count_nonzero(const Tensor& self, IntArrayRef dims) {
  TARRY_CALL("count_nonzero");
  return sum(self != 0, dims);
}

Tensor count_nonzero(const Tensor& self, int64_t dim) {
  TARRY_CALL("count_nonzero");
  return sum(self != 0, dim);
}

Tensor trace(const Tensor& self) {
  TARRY_CALL("trace");
  if (self.dim() != 2) fail(call_name(), "needs a matrix, but got {}", describe(self));
  const int64_t length = std::min(self.size(0), self.size(1));
  const Tensor columns = arange(length, beside(self, kInt64)).unsqueeze(1);
  return self.narrow(0, 0, length).gather(1, columns).sum();
}

Tensor amax(const Tensor& self, IntArrayRef dims, bool keepdim) {
  TARRY_CALL("amax");
  return Axes(self, dims, keepdim).nonempty().reduce(ops::max, self);
}

Tensor amin(const Tensor& self, IntArrayRef dims, bool keepdim) {
  TARRY_CALL("amin");
  return Axes(self, dims, keepdim).nonempty().reduce(ops::min, self);
}

std::tuple<Tensor, Tensor> aminmax(const Tensor& self, std::optional<int64_t> dim, bool keepdim) {
  TARRY_CALL("aminmax");
  return {amin(self, as_list(dim), keepdim), amax(self, as_list(dim), keepdim)};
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

Tensor all(const Tensor& self) {
  TARRY_CALL("all");
  return truth(/*is_all=*/true, self, {}, false);
}

Tensor all(const Tensor& self, int64_t dim, bool keepdim) {
  TARRY_CALL("all");
  return truth(/*is_all=*/true, self, dim, keepdim);
}

Tensor all(const Tensor& self, OptionalIntArrayRef dims, bool keepdim) {
  TARRY_CALL("all");
  return truth(/*is_all=*/true, self, dims, keepdim);
}

Tensor any(const Tensor& self) {
  TARRY_CALL("any");
  return truth(/*is_all=*/false, self, {}, false);
}

Tensor any(const Tensor& self, int64_t dim, bool keepdim) {
  TARRY_CALL("any");
  return truth(/*is_all=*/false, self, dim, keepdim);
}

Tensor any(const Tensor& self, OptionalIntArrayRef dims, bool keepdim) {
  TARRY_CALL("any");
  return truth(/*is_all=*/false, self, dims, keepdim);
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

bool is_nonzero(const Tensor& self) {
  TARRY_CALL("is_nonzero");
  return self.item<bool>();
}

}  // namespace tarry
