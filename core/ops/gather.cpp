// Reading at positions that a tensor holds.
#include <tarry/factories.h>
#include <tarry/gather.h>
#include <tarry/pointwise.h>
#include <tarry/shape.h>

#include "core/autograd/history.h"
#include "core/ops/compose.h"
#include "core/ops/positions.h"

namespace tarry {

using namespace core;

namespace {

Tensor taken(const Tensor& source, int64_t dim, const Tensor& index) {
  check_reachable(source, dim, index);
  return dispatch(ir::ops::take, {source, index}, dim);
}

// The same rows, whose gradients are divided by how often their index occurs.
Tensor scaled_by_frequency(const Tensor& rows, const Tensor& index, int64_t table_size) {
  const Tensor counts = index.new_zeros(table_size).scatter_add(0, index, ones_like(index));
  return derived_from(rows, rows.detach(),
                      [repeats = counts.gather(0, index).unsqueeze(1)](
                          const Tensor& gradient, IntArrayRef) { return gradient / repeats; });
}

}  // namespace

Tensor gather(const Tensor& self, int64_t dim, const Tensor& index, bool /*sparse_grad*/) {
  TARRY_CALL("gather");
  dim = wrap_dim(dim, self.dim());
  const Tensor indices = atleast_1d(as_indices(index));
  return reshaped(taken(spanned(self, indices, dim), dim, indices), index.sizes());
}

Tensor take_along_dim(const Tensor& self, const Tensor& indices, std::optional<int64_t> dim) {
  TARRY_CALL("take_along_dim");
  check_i64(indices);
  if (!dim) return gather(self.flatten(), 0, indices.flatten());
  if (self.dim() != indices.dim()) {
    fail(call_name(), "{} and {} must have as many dimensions", describe(self), describe(indices));
  }
  const int64_t axis = existing_dim(self, *dim);
  const DimVector common =
      broadcast_sizes(with_ones_at(self.sizes(), axis), with_ones_at(indices.sizes(), axis));
  const auto stretched = [&](const Tensor& tensor) {
    return tensor.expand(spliced(common, axis, axis, tensor.size(axis)));
  };
  return gather(stretched(self), axis, stretched(wrapped(indices, self.size(axis))));
}

Tensor index_select(const Tensor& self, int64_t dim, const Tensor& index) {
  TARRY_CALL("index_select");
  dim = wrap_dim(dim, self.dim());
  if (index.dim() > 1 || (self.dim() == 0 && index.numel() != 1)) {
    fail(call_name(), "{} cannot index {}: it must be a vector", describe(index), describe(self));
  }
  if (self.dim() == 0) return gather(self, 0, index.view({}));
  return taken(self, dim, along(as_indices(index), dim, self.sizes()));
}

Tensor take(const Tensor& self, const Tensor& index) {
  TARRY_CALL("take");
  check_i64(index);
  return reshaped(taken(self.flatten(), 0, wrapped(index, self.numel()).flatten()), index.sizes());
}

Tensor embedding(const Tensor& weight, const Tensor& indices, int64_t padding_idx,
                 bool scale_grad_by_freq, bool /*sparse*/) {
  TARRY_CALL("embedding");
  if (weight.dim() != 2) {
    fail(call_name(), "the weight must be a matrix, but is {}", describe(weight));
  }
  const Tensor index = as_indices(indices).flatten();
  Tensor rows = index_select(weight, 0, index);
  if (is_tracked(rows)) {
    if (scale_grad_by_freq) rows = scaled_by_frequency(rows, index, weight.size(0));
    if (padding_idx >= 0) rows = where((index == padding_idx).unsqueeze(1), rows.detach(), rows);
  }
  return reshaped(std::move(rows), spliced(weight.sizes(), 0, 0, indices.sizes()));
}

}  // namespace tarry
