// Cutting a tensor into pieces and joining pieces, each of which is the other's gradient.
#include <tarry/distributed/tensor.h>
#include <tarry/shape.h>

#include <utility>

#include "core/autograd/custom.h"
#include "core/distributed/fsdp/outside.h"
#include "core/ops/compose.h"
#include "core/ops/copy.h"
#include "core/record/record.h"

namespace tarry {

using namespace core;

namespace {

void check_not_empty(TensorList tensors) {
  if (tensors.empty()) fail(call_name(), "needs at least one tensor");
}

// LibTorch lets a vector of no elements join tensors of any shape.
bool is_placeholder(const Tensor& tensor) { return tensor.sizes().equals({0}); }

Tensor join(std::vector<Tensor> pieces, int64_t dim) {
  unshard_where_needed(pieces);
  DimVector sizes(pieces[0].sizes());
  std::vector<int64_t> lengths;
  int64_t total = 0;
  for (const Tensor& piece : pieces) {
    if (piece.dim() == pieces[0].dim()) sizes[dim] = piece.size(dim);
    if (piece.sizes() != sizes) {
      fail(call_name(), "sizes {} and {} must match except in dim {}",
           ir::to_string(pieces[0].sizes()), ir::to_string(piece.sizes()), dim);
    }
    total += lengths.emplace_back(sizes[dim]);
  }
  sizes[dim] = total;

  const auto spread = std::ranges::find_if(pieces, distributed::is_distributed);
  Tensor whole =
      (spread != pieces.end() ? *spread : pieces[0]).new_empty(sizes, pieces[0].options());
  int64_t start = 0;
  for (size_t i = 0; i < pieces.size(); start += lengths[i++]) {
    assign(narrowed(array_of(whole), dim, start, lengths[i]), array_of(pieces[i]));
  }
  attach_backward(pieces, whole, [dim, lengths = std::move(lengths)](TensorList gradients) {
    return gradients[0].split_with_sizes(lengths, dim);
  });
  return whole;
}

}  // namespace

std::vector<Tensor> unbind(const Tensor& self, int64_t dim) {
  TARRY_CALL("unbind");
  dim = existing_dim(self, dim);
  std::vector<Tensor> pieces(self.size(dim));
  for (size_t i = 0; i < pieces.size(); ++i) {
    pieces[i] = view_of(self, selected(array_of(self), dim, i), ViewKind::kOneOfMany);
  }
  attach_backward(self, pieces,
                  [dim](TensorList gradients) { return std::vector{stack(gradients, dim)}; });
  return pieces;
}

std::vector<Tensor> split_with_sizes(const Tensor& self, IntArrayRef split_sizes, int64_t dim) {
  TARRY_CALL("split_with_sizes");
  dim = existing_dim(self, dim);
  std::vector<Tensor> pieces;
  pieces.reserve(split_sizes.size());
  int64_t start = 0;
  for (const int64_t length : split_sizes) {
    if (length < 0 || length > self.size(dim) - start) break;
    pieces.push_back(
        view_of(self, narrowed(array_of(self), dim, start, length), ViewKind::kOneOfMany));
    start += length;
  }
  if (pieces.size() != split_sizes.size() || start != self.size(dim)) {
    fail(call_name(), "lengths {} do not add up to dim {} of {}", ir::to_string(split_sizes), dim,
         describe(self));
  }
  attach_backward(self, pieces,
                  [dim](TensorList gradients) { return std::vector{cat(gradients, dim)}; });
  return pieces;
}

std::vector<Tensor> split(const Tensor& self, IntArrayRef split_sizes, int64_t dim) {
  TARRY_CALL("split");
  return split_with_sizes(self, split_sizes, dim);
}

std::vector<Tensor> split(const Tensor& self, int64_t split_size, int64_t dim) {
  TARRY_CALL("split");
  const int64_t size = self.size(existing_dim(self, dim));
  if (split_size < 0 || (split_size == 0 && size > 0)) {
    fail(call_name(), "the size of a piece must be positive, but is {}", split_size);
  }
  if (size <= split_size) return split_with_sizes(self, size, dim);
  DimVector lengths(size / split_size, split_size);
  if (size % split_size > 0) lengths.push_back(size % split_size);
  return split_with_sizes(self, lengths, dim);
}

std::vector<Tensor> chunk(const Tensor& self, int64_t chunks, int64_t dim) {
  TARRY_CALL("chunk");
  const int64_t size = self.size(existing_dim(self, dim));
  if (chunks <= 0) fail(call_name(), "the number of chunks must be positive, but is {}", chunks);
  if (size == 0) return split_with_sizes(self, std::vector<int64_t>(chunks, 0), dim);
  return split(self, (size - 1) / chunks + 1, dim);
}

std::vector<Tensor> tensor_split(const Tensor& self, IntArrayRef indices, int64_t dim) {
  TARRY_CALL("tensor_split");
  std::vector<Tensor> pieces;
  int64_t start = 0;
  for (const int64_t end : indices)
    pieces.push_back(self.slice(dim, std::exchange(start, end), end));
  pieces.push_back(self.slice(dim, start));
  return pieces;
}

std::vector<Tensor> tensor_split(const Tensor& self, int64_t sections, int64_t dim) {
  TARRY_CALL("tensor_split");
  const int64_t size = self.size(existing_dim(self, dim));
  if (sections <= 0) {
    fail(call_name(), "the number of sections must be positive, but is {}", sections);
  }
  // The first pieces each take one of the elements that are left over.
  DimVector cuts;
  for (int64_t i = 1; i < sections; ++i) {
    cuts.push_back(i * (size / sections) + std::min(i, size % sections));
  }
  return tensor_split(self, cuts, dim);
}

Tensor cat(TensorList tensors, int64_t dim) {
  TARRY_CALL("cat");
  check_not_empty(tensors);
  ScalarType dtype = kBool;
  for (const Tensor& tensor : tensors) {
    check_dims_at_least(tensor, 1);
    check_same_device(tensors[0], tensor);
    dtype = promote_types(dtype, tensor.dtype());
  }
  const Tensor* model = std::find_if_not(tensors.begin(), tensors.end(), is_placeholder);
  const bool all_placeholders = model == tensors.end();
  dim = all_placeholders ? 0 : wrap_dim(dim, model->dim());
  DimVector nothing((all_placeholders ? tensors[0] : *model).sizes());
  nothing[dim] = 0;

  std::vector<Tensor> pieces;
  pieces.reserve(tensors.size());
  for (const Tensor& tensor : tensors) {
    pieces.push_back((is_placeholder(tensor) ? tensor.view(nothing) : tensor).to(dtype));
  }
  return join(std::move(pieces), dim);
}

Tensor stack(TensorList tensors, int64_t dim) {
  TARRY_CALL("stack");
  check_not_empty(tensors);
  std::vector<Tensor> pieces;
  pieces.reserve(tensors.size());
  for (const Tensor& tensor : tensors) {
    if (tensor.sizes() != tensors[0].sizes()) {
      fail(call_name(), "sizes {} and {} must be equal", ir::to_string(tensors[0].sizes()),
           ir::to_string(tensor.sizes()));
    }
    pieces.push_back(tensor.unsqueeze(dim));
  }
  return cat(pieces, dim);
}

Tensor flatten_dense_tensors(TensorList tensors) {
  TARRY_CALL("flatten_dense_tensors");
  std::vector<Tensor> vectors;
  for (const Tensor& tensor : tensors) vectors.push_back(tensor.contiguous().view(-1));
  return vectors.size() == 1 ? vectors[0] : cat(vectors);
}

std::vector<Tensor> unflatten_dense_tensors(const Tensor& flat, TensorList tensors) {
  TARRY_CALL("unflatten_dense_tensors");
  std::vector<Tensor> views;
  int64_t start = 0;
  for (const Tensor& model : tensors) {
    views.push_back(flat.narrow(0, start, model.numel()).view(model.sizes()));
    start += model.numel();
  }
  return views;
}

}  // namespace tarry
