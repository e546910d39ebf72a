// Which values occur, and how often.
#include <tarry/factories.h>
#include <tarry/pointwise.h>
#include <tarry/search.h>
#include <tarry/shape.h>

#include <cmath>

#include "core/autograd/history.h"
#include "core/ops/compose.h"
#include "core/ops/positions.h"

namespace tarry {

using namespace core;

namespace {

using Triple = std::tuple<Tensor, Tensor, Tensor>;

enum class Merge { kAll, kNeighbours };

// As in a dictionary. The sort is stable, so the last column goes first.
Tensor order_of_rows(const Tensor& rows) {
  Tensor order = arange(rows.size(0), rows.device());
  for (int64_t column = rows.size(1); column-- > 0;) {
    order = order.gather(0, rows.select(1, column).gather(0, order).argsort());
  }
  return order;
}

// Of the slices along `dim`.
Triple distinct_slices(const Tensor& self, int64_t dim, Merge merge) {
  dim = existing_dim(self, dim);
  const int64_t count = self.size(dim);
  const int64_t width = ir::numel(with_ones_at(self.sizes(), dim));
  if (width == 0) fail(call_name(), "the slices along dim {} of {} are empty", dim, describe(self));
  const Tensor unsorted = self.detach().movedim(dim, 0).reshape({count, width});
  const Tensor order =
      merge == Merge::kAll ? order_of_rows(unsorted) : arange(count, self.device());
  const Tensor rows = unsorted.index_select(0, order);

  const Tensor is_first = (rows != rows.roll(1, 0)).any(1);
  is_first.slice(0, 0, 1).fill_(true);
  const Tensor starts = true_positions(is_first);
  return {self.index_select(dim, order.gather(0, starts)),
          empty_like(order).scatter(0, order, is_first.cumsum(0) - 1),
          constant_pad_nd(starts, {0, 1}, count).slice(0, 1) - starts};
}

// What was not asked for is empty.
Triple distinct_elements(const Tensor& self, Merge merge, bool return_inverse, bool return_counts) {
  const auto [values, inverse, counts] = distinct_slices(self.flatten(), 0, merge);
  return {values, return_inverse ? reshaped(inverse, self.sizes()) : inverse.new_empty(0),
          return_counts ? counts : counts.new_empty(0)};
}

// The least and the greatest element, in one read.
template <typename T>
std::pair<T, T> read_range(const Tensor& self) {
  const std::vector<T> ends = stack({self.min(), self.max()}).to_vector<T>();
  return {ends[0], ends[1]};
}

}  // namespace

std::tuple<Tensor, Tensor> _unique(const Tensor& self, bool /*sorted*/, bool return_inverse) {
  TARRY_CALL("_unique");
  const auto [values, inverse, none] = distinct_elements(self, Merge::kAll, return_inverse, false);
  return {values, inverse};
}

Triple _unique2(const Tensor& self, bool /*sorted*/, bool return_inverse, bool return_counts) {
  TARRY_CALL("_unique2");
  return distinct_elements(self, Merge::kAll, return_inverse, return_counts);
}

// Along a dimension, LibTorch gives all three results whatever is asked for.
Triple unique_dim(const Tensor& self, int64_t dim, bool /*sorted*/, bool /*return_inverse*/,
                  bool /*return_counts*/) {
  TARRY_CALL("unique_dim");
  return distinct_slices(self, dim, Merge::kAll);
}

Triple unique_consecutive(const Tensor& self, bool return_inverse, bool return_counts,
                          std::optional<int64_t> dim) {
  TARRY_CALL("unique_consecutive");
  if (dim && (*dim != 0 || self.dim() != 1)) return distinct_slices(self, *dim, Merge::kNeighbours);
  return distinct_elements(self, Merge::kNeighbours, return_inverse, return_counts);
}

Tensor bincount(const Tensor& self, const std::optional<Tensor>& weights, int64_t minlength) {
  TARRY_CALL("bincount");
  if (self.dim() != 1 || !isIntegralType(self.dtype(), /*include_bool=*/false)) {
    fail(call_name(), "needs a vector of integers, but got {}", describe(self));
  }
  if (minlength < 0) fail(call_name(), "minlength must be at least 0, but is {}", minlength);
  if (self.numel() == 0) return zeros(minlength, beside(self, kInt64));
  if (is_given(weights) && weights->sizes() != self.sizes()) {
    fail(call_name(), "the weights, {}, must have the sizes of {}", describe(*weights),
         describe(self));
  }
  const auto [least, greatest] = read_range<int64_t>(self);
  if (least < 0 || greatest == INT64_MAX) {
    fail(call_name(), "there is no bin for {}", least < 0 ? least : greatest);
  }
  const Tensor terms = is_given(weights)
                           ? weights->to(weights->dtype() == kFloat32 ? kFloat32 : kFloat64)
                           : ones_like(self, kInt64);
  return terms.new_zeros(std::max(greatest + 1, minlength)).scatter_add(0, self.to(kInt64), terms);
}

Tensor histc(const Tensor& self, int64_t bins, const Scalar& min, const Scalar& max) {
  TARRY_CALL("histc");
  if (bins <= 0) fail(call_name(), "needs at least one bin, but got {}", bins);
  double low = min.toDouble();
  double high = max.toDouble();
  if (low == high && self.numel() > 0) std::tie(low, high) = read_range<double>(self.detach());
  if (low == high) {
    low -= 1;
    high += 1;
  }
  if (!(low < high) || std::isinf(low) || std::isinf(high)) {
    fail(call_name(), "[{}, {}] is not a finite range", low, high);
  }
  // What lies outside the range goes to a spare bin at the end.
  const Tensor x = widened(self.detach().flatten());
  const Tensor inside = ((x - low) * bins / (high - low)).to(kInt64).clamp_max(bins - 1);
  const Tensor bin = where((x >= low) & (x <= high), inside, bins);
  const Tensor counts = bin.new_zeros(bins + 1).scatter_add(0, bin, ones_like(bin));
  return counts.narrow_copy(0, 0, bins).to(self.dtype());
}

}  // namespace tarry
