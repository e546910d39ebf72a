// Finding where values are, or would go.
#include <tarry/factories.h>
#include <tarry/pointwise.h>
#include <tarry/search.h>
#include <tarry/shape.h>

#include <bit>

#include "core/autograd/history.h"
#include "core/ops/compose.h"
#include "core/ops/positions.h"

namespace tarry {

using namespace core;

namespace {

// How many of each sorted line go before each value, found a bit at a time from the highest.
Tensor count_before(const Tensor& sorted, const Tensor& values, bool equals_too) {
  const int64_t length = sorted.size(-1);
  Tensor count = filled(values.sizes(), 0, beside(values, kInt64));
  for (auto bit = static_cast<int64_t>(std::bit_floor<uint64_t>(length)); bit > 0; bit /= 2) {
    const Tensor more = count + bit;
    const Tensor probe = sorted.gather(-1, more.clamp_max(length) - 1);
    const Tensor is_before = (equals_too ? probe <= values : probe < values) | values.isnan();
    count = where(is_before & (more <= length), more, count);
  }
  return count;
}

void check_searchable(const Tensor& sorted, const Tensor& values) {
  check_dims_at_least(sorted, 1);
  check_same_device(sorted, values);
  const size_t outer = sorted.dim() - 1;
  if (outer > 0 && (values.dim() != sorted.dim() ||
                    values.sizes().slice(0, outer) != sorted.sizes().slice(0, outer))) {
    fail(call_name(), "{} must be a vector, or match {} in all dimensions but the last",
         describe(sorted), describe(values));
  }
}

bool means_right(bool right, std::optional<std::string_view> side) {
  if (!side || side == "right") return side || right;
  if (side != "left") fail(call_name(), "the side must be left or right, but is '{}'", *side);
  if (right) fail(call_name(), "the side is left, but `right` is set");
  return false;
}

Tensor in_order(const Tensor& sequence, const std::optional<Tensor>& sorter) {
  if (!is_given(sorter)) return sequence;
  check_i64(*sorter);
  if (sorter->sizes() != sequence.sizes()) {
    fail(call_name(), "the sorter, {}, must have the sizes of {}", describe(*sorter),
         describe(sequence));
  }
  return sequence.gather(-1, *sorter);
}

// A number, in the dtype in which it would be compared with `other`.
Tensor comparable(const Scalar& number, const Tensor& other) {
  return full({}, number, beside(other, result_type({other, number})));
}

}  // namespace

Tensor searchsorted(const Tensor& sorted, const Tensor& self, bool out_int32, bool right,
                    std::optional<std::string_view> side, const std::optional<Tensor>& sorter) {
  TARRY_CALL("searchsorted");
  check_searchable(sorted, self);
  const ScalarType dtype = result_type({sorted, self});
  const Tensor values = self.detach().to(dtype);
  const Tensor counts = count_before(in_order(sorted.detach().to(dtype), sorter),
                                     sorted.dim() == 1 ? values.flatten() : values.contiguous(),
                                     means_right(right, side));
  return reshaped(counts.to(out_int32 ? kInt32 : kInt64), self.sizes());
}

Tensor searchsorted(const Tensor& sorted, const Scalar& self, bool out_int32, bool right,
                    std::optional<std::string_view> side, const std::optional<Tensor>& sorter) {
  TARRY_CALL("searchsorted");
  return searchsorted(sorted, comparable(self, sorted), out_int32, right, side, sorter);
}

Tensor bucketize(const Tensor& self, const Tensor& boundaries, bool out_int32, bool right) {
  TARRY_CALL("bucketize");
  if (boundaries.dim() != 1) {
    fail(call_name(), "the boundaries must be a vector, but are {}", describe(boundaries));
  }
  return searchsorted(boundaries, self, out_int32, right);
}

Tensor bucketize(const Scalar& self, const Tensor& boundaries, bool out_int32, bool right) {
  TARRY_CALL("bucketize");
  return bucketize(comparable(self, boundaries), boundaries, out_int32, right);
}

Tensor isin(const Tensor& elements, const Tensor& test_elements, bool /*assume_unique*/,
            bool invert) {
  TARRY_CALL("isin");
  check_not_bool(elements.dtype());
  check_not_bool(test_elements.dtype());
  const int64_t count = test_elements.numel();
  if (count == 0) return filled(elements.sizes(), invert, beside(elements, kBool));
  const ScalarType dtype = result_type({elements, test_elements});
  const Tensor sorted = test_elements.detach().to(dtype).flatten().msort();
  const Tensor nearest = sorted.take(searchsorted(sorted, elements).clamp_max(count - 1));
  return invert ? nearest != elements : nearest == elements;
}

Tensor isin(const Tensor& elements, const Scalar& test_element, bool assume_unique, bool invert) {
  TARRY_CALL("isin");
  check_not_bool(test_element.type());
  return isin(elements, comparable(test_element, elements), assume_unique, invert);
}

Tensor isin(const Scalar& element, const Tensor& test_elements, bool assume_unique, bool invert) {
  TARRY_CALL("isin");
  check_not_bool(element.type());
  return isin(comparable(element, test_elements), test_elements, assume_unique, invert);
}

Tensor nonzero(const Tensor& self) {
  TARRY_CALL("nonzero");
  Tensor rest = true_positions(self);
  if (self.dim() == 0) return rest.new_empty({rest.numel(), 0});
  std::vector<Tensor> coordinates(self.dim());
  for (int64_t dim = self.dim() - 1; dim > 0; --dim) {
    const int64_t size = std::max<int64_t>(self.size(dim), 1);
    coordinates[dim] = fmod(rest, size);
    rest = div(rest, size, "trunc");
  }
  coordinates[0] = rest;
  // Column by column in memory, as in LibTorch.
  return standalone(stack(coordinates).t());
}

Tensor argwhere(const Tensor& self) {
  TARRY_CALL("argwhere");
  return nonzero(self);
}

std::vector<Tensor> nonzero_numpy(const Tensor& self) {
  TARRY_CALL("nonzero_numpy");
  return nonzero(atleast_1d(self)).unbind(1);
}

std::vector<Tensor> where(const Tensor& condition) {
  TARRY_CALL("where");
  return nonzero_numpy(condition);
}

Tensor masked_select(const Tensor& self, const Tensor& mask) {
  TARRY_CALL("masked_select");
  if (mask.dtype() != kBool) fail(call_name(), "the mask must be bool, but is {}", describe(mask));
  check_same_device(self, mask);
  const DimVector sizes = broadcast_sizes(self.sizes(), mask.sizes());
  return self.expand(sizes).flatten().gather(0, true_positions(mask.expand(sizes)));
}

}  // namespace tarry
