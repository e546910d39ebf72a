#include "core/ops/positions.h"

#include <tarry/factories.h>
#include <tarry/pointwise.h>
#include <tarry/shape.h>

#include "core/ops/compose.h"
#include "core/record/record.h"

namespace tarry::core {

Tensor as_indices(const Tensor& index) {
  if (index.dtype() != kInt64 && index.dtype() != kInt32) {
    fail(call_name(), "indices must be i64 or i32, but are {}", describe(index));
  }
  return index.to(kInt64);
}

void check_i64(const Tensor& index) {
  if (index.dtype() != kInt64) {
    fail(call_name(), "indices must be i64, but are {}", describe(index));
  }
}

Tensor wrapped(const Tensor& index, int64_t size) {
  return where((index < 0) & (index >= -size), index + size, index);
}

Tensor checked(const Tensor& index, int64_t size) {
  const Tensor zeros = filled({}, 0, index.options()).expand(size);
  return index + zeros.index_select(0, index.flatten()).view(index.sizes());
}

Tensor along(const Tensor& vector, int64_t dim, IntArrayRef sizes) {
  DimVector line(sizes.size(), 1);
  DimVector expanded(sizes);
  line[dim] = expanded[dim] = vector.numel();
  return vector.view(line).expand(expanded);
}

Tensor spanned(const Tensor& tensor, const Tensor& index, std::optional<int64_t> whole_dim) {
  Tensor corner = atleast_1d(tensor);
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

void check_reachable(const Tensor& indexed, int64_t dim, const Tensor& index) {
  if (indexed.size(dim) == 0 && index.numel() > 0) {
    fail(call_name(), "cannot index dim {} of {}, which is empty", dim, describe(indexed));
  }
}

// The host must wait for the count anyway, and here a new count needs no new plan.
Tensor true_positions(const Tensor& mask) {
  std::vector<uint8_t> flags(mask.numel());
  download(array_of(mask.to(kBool)), flags.data());
  const int64_t count = std::ssize(flags) - std::count(flags.begin(), flags.end(), 0);
  // Storing every position and keeping only the true ones leaves no branch to mispredict.
  std::vector<int64_t> positions(count + 1);
  int64_t* next = positions.data();
  for (int64_t i = 0; i < std::ssize(flags); ++i) {
    *next = i;
    next += flags[i] != 0 ? 1 : 0;
  }
  return make_tensor(upload({kInt64, {count}}, positions.data(), array_of(mask).device()));
}

Tensor added_up(const Tensor& values, IntArrayRef strides, int64_t offset, int64_t length) {
  const Tensor places = arange(length, values.device()).as_strided(values.sizes(), strides, offset);
  return values.new_zeros(length).scatter_add(0, places.flatten(), values.flatten());
}

}  // namespace tarry::core
