// Each of these finds indices with the primitive argsort, and gathers the values there.
#include <tarry/factories.h>
#include <tarry/pointwise.h>
#include <tarry/shape.h>
#include <tarry/sorting.h>

#include <cmath>

#include "core/autograd/gradient.h"
#include "core/ops/compose.h"

namespace tarry {

using namespace core;

namespace {

using Pair = std::tuple<Tensor, Tensor>;

enum class Nan { kWins, kIsSkipped };

// A 0-dim tensor counts as a line of one element.
int64_t length_of(const Tensor& self, int64_t dim) {
  dim = wrap_dim(dim, self.dim());
  return self.dim() > 0 ? self.size(dim) : 1;
}

int64_t nonzero_length_of(const Tensor& self, int64_t dim) {
  const int64_t length = length_of(self, dim);
  if (length == 0) {
    fail(call_name(), "needs an element, but dim {} of {} has none", dim, describe(self));
  }
  return length;
}

// The elements at `indices`, which have one for each line, and those indices.
Pair picked(const Tensor& self, int64_t dim, const Tensor& indices, bool keepdim) {
  const Tensor values = self.gather(dim, indices);
  if (keepdim) return {values, indices};
  return {standalone(values.squeeze(dim)), standalone(indices.squeeze(dim))};
}

Pair median_along(const Tensor& self, int64_t dim, bool keepdim, Nan nan) {
  check_not_bool(self.dtype());
  const int64_t length = nonzero_length_of(self, dim);
  // That many numbers come before the first NaN.
  const Tensor numbers = length - self.isnan().sum(dim, /*keepdim=*/true);
  const Tensor rank = nan == Nan::kWins ? where(numbers < length, numbers, (length - 1) / 2)
                                        : floor_divide(where(numbers > 0, numbers, length) - 1, 2);
  return picked(self, dim, argsort(self, dim).gather(dim, rank), keepdim);
}

// With no index to single one out, all the elements that equal it share its gradient.
Tensor median_of_all(const Tensor& self, Nan nan) {
  static constexpr Gradient kGradient = {
      {kA | kResult, [](Context& c) {
         const Tensor is_it = (c.a() == c.result()) | (c.a().isnan() & c.result().isnan());
         return where(is_it, c.grad() / is_it.sum(), 0);
       }}};
  return with_gradient(kGradient, {self}, [&] {
    if (self.numel() == 0) return filled({}, NAN, beside(self, kFloat32)).to(self.dtype());
    return std::get<0>(median_along(self.flatten(), 0, false, nan));
  });
}

// The values at fractional ranks in the last dimension.
Tensor interpolated(const Tensor& sorted, const Tensor& ranks, std::string_view interpolation) {
  const auto at = [&](const Tensor& whole) { return sorted.gather(-1, whole.to(kInt64)); };
  if (interpolation == "lower") return at(ranks.floor());
  if (interpolation == "higher") return at(ranks.ceil());
  if (interpolation == "nearest") return at(ranks.round());
  if (interpolation == "midpoint") return lerp(at(ranks.floor()), at(ranks.ceil()), 0.5);
  if (interpolation != "linear") {
    fail(call_name(),
         "the interpolation must be linear, lower, higher, nearest or midpoint, but is '{}'",
         interpolation);
  }
  const Tensor below = ranks.floor();
  return lerp(at(below), at(ranks.ceil()), ranks - below);
}

void check_quantile(const Tensor& self, const Tensor& q) {
  if ((self.dtype() != kFloat32 && self.dtype() != kFloat64) || self.numel() == 0) {
    fail(call_name(), "needs f32 or f64 and an element, but got {}", describe(self));
  }
  if (q.dim() > 1) fail(call_name(), "q must be 0-dim or a vector, but is {}", describe(q));
  check_same_dtype(self, q);
}

Tensor quantiles(const Tensor& self, const Tensor& q, std::optional<int64_t> dim, bool keepdim,
                 std::string_view interpolation, Nan nan) {
  check_quantile(self, q);
  const int64_t axis = wrap_dim(dim.value_or(0), self.dim());
  const bool takes_all = !dim || self.dim() == 0;
  const Tensor lines = takes_all ? self.flatten() : self.movedim(axis, -1);
  const int64_t last = lines.size(-1) - 1;
  const Tensor nans = lines.isnan().sum(-1, /*keepdim=*/true);
  const Tensor ranks = nan == Nan::kWins ? where(nans > 0, last, q * last)
                                         : q.flatten() * (last - nans).clamp_min(0);
  // A q outside [0, 1] becomes an index that is out of range, so that nothing need be read.
  const Tensor values =
      interpolated(std::get<0>(sort(lines)), where((q >= 0) & (q <= 1), ranks, -1), interpolation);

  DimVector sizes(q.sizes());
  if (!keepdim) {
    sizes.append(lines.sizes().slice(0, lines.dim() - 1));
  } else {
    sizes.append(with_ones_at(self.sizes(), takes_all ? all_dims(self.dim()) : DimVector{axis}));
  }
  return reshaped(standalone(values.movedim(-1, 0).contiguous()), sizes);
}

Tensor one_quantile(const Tensor& self, double q) {
  if (!(q >= 0 && q <= 1)) fail(call_name(), "q must be in [0, 1], but is {}", q);
  return self.new_full({}, q);
}

}  // namespace

Tensor argsort(const Tensor& self, int64_t dim, bool descending) {
  TARRY_CALL("argsort");
  dim = wrap_dim(dim, self.dim());
  if (self.dim() == 0) return filled({}, 0, beside(self, kInt64));
  return dispatch(ir::ops::argsort, {self.detach()}, {dim, descending ? 1 : 0});
}

Tensor argsort(const Tensor& self, int dim) {
  TARRY_CALL("argsort");
  return argsort(self, int64_t{dim});
}

Tensor argsort(const Tensor& self, bool /*stable*/, int64_t dim, bool descending) {
  TARRY_CALL("argsort");
  return argsort(self, dim, descending);
}

Pair sort(const Tensor& self, int64_t dim, bool descending) {
  TARRY_CALL("sort");
  return picked(self, dim, argsort(self, dim, descending), /*keepdim=*/true);
}

Pair sort(const Tensor& self, std::optional<bool> /*stable*/, int64_t dim, bool descending) {
  TARRY_CALL("sort");
  return sort(self, dim, descending);
}

Tensor msort(const Tensor& self) {
  TARRY_CALL("msort");
  return std::get<0>(sort(self, 0));
}

Pair topk(const Tensor& self, int64_t k, int64_t dim, bool largest, bool /*sorted*/) {
  TARRY_CALL("topk");
  check_not_bool(self.dtype());
  if (k < 0 || k > length_of(self, dim)) {
    fail(call_name(), "cannot take {} from dim {} of {}", k, dim, describe(self));
  }
  if (self.dim() == 0) return sort(self);
  if (k == 1 && largest) return self.max(dim, /*keepdim=*/true);
  return picked(self, dim, argsort(self, dim, largest).narrow_copy(dim, 0, k), /*keepdim=*/true);
}

Pair kthvalue(const Tensor& self, int64_t k, int64_t dim, bool keepdim) {
  TARRY_CALL("kthvalue");
  check_not_bool(self.dtype());
  if (k < 1 || k > length_of(self, dim)) {
    fail(call_name(), "k must be from 1 to the size of dim {} of {}, but is {}", dim,
         describe(self), k);
  }
  if (self.dim() == 0) return sort(self);
  return picked(self, dim, argsort(self, dim).narrow_copy(dim, k - 1, 1), keepdim);
}

Pair mode(const Tensor& self, int64_t dim, bool keepdim) {
  TARRY_CALL("mode");
  nonzero_length_of(self, dim);
  if (self.dim() == 0) return sort(self);
  const auto [sorted, order] = sort(self.detach(), dim);
  const Tensor starts_run = sorted != sorted.roll(1, dim);
  starts_run.select(dim, 0).zero_();
  const Tensor lengths =
      order.new_zeros(order.sizes()).scatter_add(dim, starts_run.cumsum(dim), ones_like(order));
  const Tensor end = lengths.cumsum(dim).gather(dim, lengths.argmax(dim, /*keepdim=*/true));
  return picked(self, dim, order.gather(dim, end - 1), keepdim);
}

Tensor median(const Tensor& self) {
  TARRY_CALL("median");
  return median_of_all(self, Nan::kWins);
}

Tensor nanmedian(const Tensor& self) {
  TARRY_CALL("nanmedian");
  return median_of_all(self, Nan::kIsSkipped);
}

Pair median(const Tensor& self, int64_t dim, bool keepdim) {
  TARRY_CALL("median");
  return median_along(self, dim, keepdim, Nan::kWins);
}

Pair nanmedian(const Tensor& self, int64_t dim, bool keepdim) {
  TARRY_CALL("nanmedian");
  return median_along(self, dim, keepdim, Nan::kIsSkipped);
}

Tensor quantile(const Tensor& self, const Tensor& q, std::optional<int64_t> dim, bool keepdim,
                std::string_view interpolation) {
  TARRY_CALL("quantile");
  return quantiles(self, q, dim, keepdim, interpolation, Nan::kWins);
}

Tensor nanquantile(const Tensor& self, const Tensor& q, std::optional<int64_t> dim, bool keepdim,
                   std::string_view interpolation) {
  TARRY_CALL("nanquantile");
  return quantiles(self, q, dim, keepdim, interpolation, Nan::kIsSkipped);
}

Tensor quantile(const Tensor& self, double q, std::optional<int64_t> dim, bool keepdim,
                std::string_view interpolation) {
  TARRY_CALL("quantile");
  return quantile(self, one_quantile(self, q), dim, keepdim, interpolation);
}

Tensor nanquantile(const Tensor& self, double q, std::optional<int64_t> dim, bool keepdim,
                   std::string_view interpolation) {
  TARRY_CALL("nanquantile");
  return nanquantile(self, one_quantile(self, q), dim, keepdim, interpolation);
}

}  // namespace tarry
