#include <tarry/data/transforms.h>
#include <tarry/factories.h>
#include <tarry/gather.h>
#include <tarry/pointwise.h>
#include <tarry/shape.h>

#include <algorithm>

#include "core/record/call.h"
#include "core/record/on_host.h"
#include "core/record/record.h"
#include "core/tensor/impl.h"
#include "core/tensor/layout.h"

namespace tarry::data::detail {
namespace {

using core::Array;
using core::array_of;
using core::make_tensor;

// Whether stacking them is a matter of moving bytes.
bool are_alike(TensorList pieces) {
  return !pieces.empty() && std::ranges::all_of(pieces, [&](const Tensor& piece) {
    const Array& first = array_of(pieces[0]);
    const Array& array = array_of(piece);
    return array.sizes == first.sizes && array.dtype() == first.dtype() &&
           array.device() == first.device() && !piece.requires_grad();
  });
}

// Pieces that are all rows of one storage take one op, whichever rows they are.
std::optional<Tensor> select_rows(const std::vector<const Array*>& pieces) {
  const Array& first = *pieces[0];
  const int64_t row_size = first.numel();
  if (row_size == 0) return std::nullopt;
  std::vector<int64_t> rows;
  for (const Array* piece : pieces) {
    if (piece->storage != first.storage || !piece->is_contiguous() ||
        piece->offset % row_size != 0) {
      return std::nullopt;
    }
    rows.push_back(piece->offset / row_size);
  }

  DimVector sizes{first.storage->numel / row_size};
  sizes.append(first.sizes);
  const Array table{first.storage, sizes, ir::dense_strides(sizes)};
  const auto count = static_cast<int64_t>(rows.size());
  if (count == sizes[0] && std::ranges::adjacent_find(rows, std::greater_equal()) == rows.end()) {
    return make_tensor(core::snapshot(table));  // Every row in order, as Normalize leaves them.
  }
  const Array index = core::upload({kInt64, {count}}, rows.data(), first.device());
  return index_select(make_tensor(table), 0, make_tensor(index));
}

}  // namespace

Tensor collate(TensorList pieces) {
  TARRY_CALL("Stack");
  if (!are_alike(pieces)) return stack(pieces);
  std::vector<const Array*> arrays;
  arrays.reserve(pieces.size());
  for (const Tensor& piece : pieces) arrays.push_back(&array_of(piece));
  if (auto stacked = core::stack_on_host(arrays)) return make_tensor(std::move(*stacked));
  if (auto selected = select_rows(arrays)) return *selected;
  return stack(pieces);
}

Tensor per_channel(ArrayRef<double> values) {
  TARRY_CALL("Normalize");
  return tensor(values, TensorOptions(kFloat32).device(kCPU)).view({-1, 1, 1});
}

Tensor normalize(const Tensor& input, const Tensor& mean, const Tensor& stddev) {
  TARRY_CALL("Normalize");
  return (input - mean.to(input.device())) / stddev.to(input.device());
}

std::vector<Tensor> normalize_each(TensorList inputs, const Tensor& mean, const Tensor& stddev) {
  TARRY_CALL("Normalize");
  std::vector<Tensor> outputs;
  outputs.reserve(inputs.size());
  const auto fits = [&](const Tensor& moment) {
    return !moment.requires_grad() && inputs[0].dim() >= std::max<int64_t>(moment.dim(), 1);
  };
  if (!are_alike(inputs) || !fits(mean) || !fits(stddev)) {
    for (const Tensor& input : inputs) outputs.push_back(normalize(input, mean, stddev));
    return outputs;
  }
  const Tensor all = normalize(collate(inputs), mean, stddev);
  for (int64_t i = 0; i < all.size(0); ++i) {
    outputs.push_back(make_tensor(core::selected(array_of(all), 0, i)));
  }
  return outputs;
}

}  // namespace tarry::data::detail
