// Diagonals and triangles of matrices.
#include <tarry/factories.h>
#include <tarry/shape.h>

#include "core/ops/compose.h"
#include "core/ops/copy.h"
#include "core/record/record.h"
#include "core/tensor/default_device.h"

namespace tarry {

using namespace core;

namespace {

enum class Triangle { kLower, kUpper };

// The count follows from the sizes alone, so the host lists them and nothing is read.
Tensor indices_of(Triangle triangle, int64_t rows, int64_t columns, int64_t offset,
                  TensorOptions options) {
  check_new({rows, columns}, options);
  offset = std::clamp(offset, -rows, columns);
  std::vector<int64_t> row_list;
  std::vector<int64_t> column_list;
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t first = triangle == Triangle::kLower ? 0 : std::max<int64_t>(row + offset, 0);
    const int64_t end =
        triangle == Triangle::kLower ? std::min(row + offset + 1, columns) : columns;
    for (int64_t column = first; column < end; ++column) {
      row_list.push_back(row);
      column_list.push_back(column);
    }
  }
  const ir::Type type{kInt64, {2, std::ssize(row_list)}};
  row_list.insert(row_list.end(), column_list.begin(), column_list.end());
  const Tensor both = make_tensor(upload(type, row_list.data(), options.device().type()));
  return finish_new(both.to(options.dtype_opt().value_or(kInt64)), options);
}

}  // namespace

Tensor diagonal(const Tensor& self, int64_t offset, int64_t dim1, int64_t dim2) {
  TARRY_CALL("diagonal");
  const DimVector dims = wrap_dims({dim1, dim2}, self.dim());
  const int64_t rows = self.size(dims[0]);
  const int64_t columns = self.size(dims[1]);
  offset = std::clamp(offset, -rows, columns);
  const int64_t row = std::max<int64_t>(-offset, 0);
  const int64_t column = std::max<int64_t>(offset, 0);
  const int64_t length = std::min(rows - row, columns - column);

  Array array = array_of(self);
  if (length > 0) array.offset += row * self.stride(dims[0]) + column * self.stride(dims[1]);
  array = selected(selected(std::move(array), std::max(dims[0], dims[1]), 0),
                   std::min(dims[0], dims[1]), 0);
  array.sizes.push_back(length);
  array.strides.push_back(self.stride(dims[0]) + self.stride(dims[1]));
  return make_view(self, std::move(array), [=](const Tensor& gradient, IntArrayRef sizes) {
    Tensor padded = gradient.new_zeros(sizes);
    padded.diagonal(offset, dim1, dim2).copy_(gradient);
    return padded;
  });
}

Tensor diag_embed(const Tensor& self, int64_t offset, int64_t dim1, int64_t dim2) {
  TARRY_CALL("diag_embed");
  const DimVector dims = wrap_dims({dim1, dim2}, self.dim() + 1);
  const int64_t side = self.size(-1) + std::abs(offset);
  DimVector sizes(self.sizes().slice(0, self.dim() - 1));
  sizes.insert(sizes.begin() + std::min(dims[0], dims[1]), side);
  sizes.insert(sizes.begin() + std::max(dims[0], dims[1]), side);
  Tensor matrices = self.new_zeros(sizes);
  matrices.diagonal(offset, dim1, dim2).copy_(self);
  return matrices;
}

Tensor diag(const Tensor& self, int64_t diagonal) {
  TARRY_CALL("diag");
  if (self.dim() == 1) return diag_embed(self, diagonal);
  if (self.dim() != 2) fail(call_name(), "needs a vector or a matrix, but got {}", describe(self));
  return dense_copy(self.diagonal(diagonal));
}

Tensor diagflat(const Tensor& self, int64_t offset) {
  TARRY_CALL("diagflat");
  return diag_embed(self.flatten(), offset);
}

Tensor& Tensor::fill_diagonal_(const Scalar& value, bool wrap) const {
  TARRY_CALL("fill_diagonal_");
  check_dims_at_least(*this, 2);
  if (dim() > 2 && std::count(sizes().begin(), sizes().end(), size(0)) != dim()) {
    fail(call_name(), "with over 2 dimensions all sizes must be equal, but got {}",
         describe(*this));
  }
  Tensor line = *this;
  while (line.dim() > 1) line = line.diagonal();
  line.fill_(value);
  for (int64_t row = size(1) + 1; wrap && row < size(0); row += size(1) + 1) {
    diagonal(-row).fill_(value);
  }
  return const_cast<Tensor&>(*this);
}

Tensor block_diag(TensorList tensors) {
  TARRY_CALL("block_diag");
  if (tensors.empty()) return empty({1, 0});
  const std::vector<Tensor> blocks = atleast_2d(tensors);
  int64_t after = 0;
  for (const Tensor& block : blocks) {
    if (block.dim() > 2) {
      fail(call_name(), "a block has at most 2 dimensions, but got {}", describe(block));
    }
    after += block.size(1);
  }
  std::vector<Tensor> bands;
  int64_t before = 0;
  for (const Tensor& block : blocks) {
    after -= block.size(1);
    bands.push_back(constant_pad_nd(block, {before, after}));
    before += block.size(1);
  }
  return cat(bands);
}

Tensor tril_indices(int64_t row, int64_t col, int64_t offset, TensorOptions options) {
  TARRY_FACTORY("tril_indices", options);
  return indices_of(Triangle::kLower, row, col, offset, options);
}

Tensor triu_indices(int64_t row, int64_t col, int64_t offset, TensorOptions options) {
  TARRY_FACTORY("triu_indices", options);
  return indices_of(Triangle::kUpper, row, col, offset, options);
}

}  // namespace tarry
