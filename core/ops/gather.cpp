#include <tarry/gather.h>
#include <tarry/pointwise.h>

#include "core/autograd/history.h"
#include "core/ops/compose.h"

namespace tarry {

using namespace core;
namespace ops = ir::ops;

namespace {

Tensor as_indices(const Tensor& index) {
  if (index.dtype() != kInt64 && index.dtype() != kInt32) {
    fail(call_name(), "indices must be i64 or i32, but are {}", describe(index));
  }
  return index.to(kInt64);
}

// These ops treat a 0-dim tensor as a vector of one element.
Tensor at_least_1d(const Tensor& tensor) { return tensor.dim() == 0 ? tensor.view(1) : tensor; }

// The corner of `tensor` that `index` spans. Dimension `whole_dim` is left as it is.
Tensor spanned(const Tensor& tensor, const Tensor& index, std::optional<int64_t> whole_dim) {
  Tensor corner = at_least_1d(tensor);
  bool fits = corner.dim() == index.dim();
  for (int64_t dim = 0; fits && dim < index.dim(); ++dim) {
    if (dim == whole_dim || index.size(dim) == corner.size(dim)) continue;
    fits = index.size(dim) < corner.size(dim);
    if (fits) corner = corner.narrow(dim, 0, index.size(dim));
  }
  if (!fits) {
    fail(call_name(),
         "an index of sizes {} does not fit {}: it needs as many dimensions, none larger",
         ir::to_string(index.sizes()), describe(tensor));
  }
  return corner;
}

// With nothing to point to, every index is known to be out of range.
void check_reachable(const Tensor& indexed, int64_t dim, const Tensor& index) {
  if (indexed.size(dim) == 0 && index.numel() > 0) {
    fail(call_name(), "cannot index dim {} of {}, which is empty", dim, describe(indexed));
  }
}

Tensor take(const Tensor& source, int64_t dim, const Tensor& index) {
  check_reachable(source, dim, index);
  return dispatch(ops::take, {source, index}, dim);
}

Tensor put(const ir::OpDef& op, const Tensor& self, int64_t dim, const Tensor& given_index,
           const Tensor& source) {
  dim = wrap_dim(dim, self.dim());
  check_same_dtype(self, source);
  check_same_device(self, given_index);
  check_same_device(self, source);
  const Tensor index = at_least_1d(as_indices(given_index));
  if (index.numel() == 0) return self.clone();
  const Tensor base = spanned(self, index, dim);
  check_reachable(base, dim, index);
  Tensor corner = dispatch(op, {base, index, spanned(source, index, std::nullopt)}, dim);
  if (corner.numel() == self.numel()) return reshaped(std::move(corner), self.sizes());
  Tensor result = self.clone();
  spanned(result, index, dim).copy_(corner);
  return result;
}

}  // namespace

Tensor gather(const Tensor& self, int64_t dim, const Tensor& index) {
  TARRY_CALL("gather");
  dim = wrap_dim(dim, self.dim());
  const Tensor indices = at_least_1d(as_indices(index));
  return reshaped(take(spanned(self, indices, dim), dim, indices), index.sizes());
}

Tensor index_select(const Tensor& self, int64_t dim, const Tensor& index) {
  TARRY_CALL("index_select");
  dim = wrap_dim(dim, self.dim());
  if (index.dim() > 1 || (self.dim() == 0 && index.numel() != 1)) {
    fail(call_name(), "{} cannot index {}: it must be a vector", describe(index), describe(self));
  }
  if (self.dim() == 0) return gather(self, 0, index.view({}));
  DimVector along(self.dim(), 1);
  DimVector sizes(self.sizes());
  along[dim] = sizes[dim] = index.numel();
  return take(self, dim, as_indices(index).view(along).expand(sizes));
}

Tensor embedding(const Tensor& weight, const Tensor& indices, int64_t padding_idx) {
  TARRY_CALL("embedding");
  if (weight.dim() != 2)
    fail(call_name(), "the weight must be a matrix, but is {}", describe(weight));
  DimVector sizes(indices.sizes());
  sizes.push_back(weight.size(1));
  Tensor rows = reshaped(index_select(weight, 0, indices.flatten()), sizes);
  if (padding_idx < 0 || !is_tracked(rows)) return rows;
  return where((indices == padding_idx).unsqueeze(-1), rows.detach(), rows);
}

Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source) {
  TARRY_CALL("scatter");
  return put(ops::put, self, dim, index, source);
}

Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Scalar& value) {
  TARRY_CALL("scatter");
  check_fits(value, self.dtype());
  return put(ops::put, self, dim, index, filled({}, value, self.options()).expand(index.sizes()));
}

Tensor scatter_add(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source) {
  TARRY_CALL("scatter_add");
  return put(ops::put_add, self, dim, index, source);
}

}  // namespace tarry
