// Repeating tensors, their slices and their elements.
#include <tarry/factories.h>
#include <tarry/pointwise.h>
#include <tarry/shape.h>

#include "core/ops/compose.h"
#include "core/ops/copy.h"
#include "core/ops/positions.h"

namespace tarry {

using namespace core;

namespace {

int64_t read_total(const Tensor& counts) {
  const std::vector<int64_t> facts = stack({counts.sum(), counts.min()}).to_vector<int64_t>();
  if (facts[1] < 0) fail(call_name(), "cannot repeat anything {} times", facts[1]);
  return facts[0];
}

}  // namespace

Tensor Tensor::repeat(IntArrayRef repeats) const {
  TARRY_CALL("repeat");
  if (repeats.size() < sizes().size()) {
    fail(call_name(), "{} has fewer counts than {} has dimensions", ir::to_string(repeats),
         describe(*this));
  }
  ir::check_shape(call_name(), repeats);
  // Each dimension gets a broadcast one before it, and the two are then merged.
  const size_t added = repeats.size() - sizes().size();
  DimVector spaced;
  DimVector tiled;
  for (size_t dim = 0; dim < repeats.size(); ++dim) {
    const int64_t size = dim < added ? 1 : sizes()[dim - added];
    spaced.append({1, size});
    tiled.append({repeats[dim], size});
  }
  Tensor tiles = dense_copy(view(spaced).expand(tiled));
  DimVector merged;
  for (size_t dim = 0; dim < tiled.size(); dim += 2) merged.push_back(tiled[dim] * tiled[dim + 1]);
  return reshaped(std::move(tiles), merged);
}

Tensor tile(const Tensor& self, IntArrayRef dims) {
  TARRY_CALL("tile");
  DimVector repeats(std::max<int64_t>(self.dim() - std::ssize(dims), 0), 1);
  repeats.append(dims);
  return self.repeat(repeats);
}

Tensor repeat_interleave(const Tensor& self, int64_t repeats, std::optional<int64_t> dim,
                         std::optional<int64_t> output_size) {
  TARRY_CALL("repeat_interleave");
  if (repeats < 0) fail(call_name(), "cannot repeat anything {} times", repeats);
  const Tensor x = dim ? self : self.flatten();
  const int64_t axis = existing_dim(x, dim.value_or(0));
  const Tensor copies =
      x.unsqueeze(axis + 1).expand(spliced(x.sizes(), axis, axis, {x.size(axis), repeats}));
  const int64_t total = x.size(axis) * repeats;
  if (output_size.value_or(total) != total) {
    fail(call_name(), "output_size is {}, but the result has {}", *output_size, total);
  }
  return reshaped(dense_copy(copies), spliced(x.sizes(), axis, axis, total));
}

Tensor repeat_interleave(const Tensor& repeats, std::optional<int64_t> output_size) {
  TARRY_CALL("repeat_interleave");
  if (repeats.dim() != 1) {
    fail(call_name(), "the counts must be a vector, but are {}", describe(repeats));
  }
  const Tensor counts = as_indices(repeats);
  if (counts.numel() == 0) return repeats.clone();
  const int64_t total = output_size ? *output_size : read_total(counts);
  ir::check_shape(call_name(), total);
  // The number goes up wherever a run ends. Counts that do not come to `total` are out of range.
  const Tensor ends = where(counts < 0, -1, counts.cumsum(0));
  const Tensor steps = counts.new_zeros(total + 1).scatter_add(0, ends, ones_like(ends));
  return checked(steps.narrow(0, 0, total).cumsum(0), counts.numel()).to(repeats.dtype());
}

Tensor repeat_interleave(const Tensor& self, const Tensor& repeats, std::optional<int64_t> dim,
                         std::optional<int64_t> output_size) {
  TARRY_CALL("repeat_interleave");
  const Tensor x = dim ? self : self.flatten();
  const int64_t axis = existing_dim(x, dim.value_or(0));
  if (repeats.dim() > 1 || (repeats.numel() != 1 && repeats.numel() != x.size(axis))) {
    fail(call_name(), "needs one count, or one for each slice along dim {} of {}, but got {}", axis,
         describe(x), describe(repeats));
  }
  return x.index_select(axis, repeat_interleave(repeats.expand(x.size(axis)), output_size));
}

std::vector<Tensor> meshgrid(TensorList tensors, std::string_view indexing) {
  TARRY_CALL("meshgrid");
  if (tensors.empty()) fail(call_name(), "needs at least one tensor");
  if (indexing != "ij" && indexing != "xy") {
    fail(call_name(), "the indexing must be ij or xy, but is '{}'", indexing);
  }
  DimVector dims = all_dims(tensors.size());
  if (indexing == "xy" && tensors.size() > 1) std::swap(dims[0], dims[1]);
  DimVector sizes(tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (tensors[i].dim() > 1) fail(call_name(), "takes vectors, but got {}", describe(tensors[i]));
    check_same_dtype(tensors[0], tensors[i]);
    check_same_device(tensors[0], tensors[i]);
    sizes[dims[i]] = tensors[i].numel();
  }
  std::vector<Tensor> grids(tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i) grids[i] = along(tensors[i], dims[i], sizes);
  return grids;
}

Tensor cartesian_prod(TensorList tensors) {
  TARRY_CALL("cartesian_prod");
  for (const Tensor& tensor : tensors) check_dims_at_least(tensor, 1);
  const std::vector<Tensor> grids = meshgrid(tensors);
  if (tensors.size() == 1) return tensors[0];
  return reshaped(stack(grids, -1), {grids[0].numel(), std::ssize(grids)});
}

}  // namespace tarry
