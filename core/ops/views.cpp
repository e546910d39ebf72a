// The ops that give one view. Each states the view's layout, and the way back for its gradient.
#include <tarry/shape.h>

#include "core/ops/compose.h"
#include "core/ops/copy.h"

namespace tarry {

using namespace core;

namespace {

// A view of the same elements in the same order.
Tensor regrouped(const Tensor& self, DimVector sizes, DimVector strides) {
  const Array& array = array_of(self);
  return make_view(self, {array.storage, std::move(sizes), std::move(strides), array.offset},
                   [](const Tensor& gradient, IntArrayRef own) { return gradient.reshape(own); });
}

}  // namespace

Tensor Tensor::view(IntArrayRef size) const {
  TARRY_CALL("view");
  DimVector shape = infer_sizes(size, numel());
  std::optional<DimVector> found = strides_for_view(array_of(*this), shape);
  if (!found) {
    fail(call_name(), "sizes {} with strides {} cannot be viewed as {}; use reshape()",
         ir::to_string(sizes()), ir::to_string(strides()), ir::to_string(shape));
  }
  return regrouped(*this, std::move(shape), std::move(*found));
}

Tensor reshape(const Tensor& self, IntArrayRef shape) {
  TARRY_CALL("reshape");
  DimVector sizes = infer_sizes(shape, self.numel());
  std::optional<DimVector> strides = strides_for_view(array_of(self), sizes);
  if (!strides) return standalone(dense_copy(self).view(sizes));
  return regrouped(self, std::move(sizes), std::move(*strides));
}

Tensor flatten(const Tensor& self, int64_t start_dim, int64_t end_dim) {
  TARRY_CALL("flatten");
  const int64_t first = wrap_dim(start_dim, self.dim());
  const int64_t last = wrap_dim(end_dim, self.dim());
  if (first > last) fail(call_name(), "start_dim {} comes after end_dim {}", start_dim, end_dim);
  if (self.dim() == 0) return self.view(1);
  if (first == last) return self;
  const int64_t merged = ir::numel(self.sizes().slice(first, last - first + 1));
  return self.reshape(spliced(self.sizes(), first, last, merged));
}

Tensor alias(const Tensor& self) {
  TARRY_CALL("alias");
  return regrouped(self, DimVector(self.sizes()), DimVector(self.strides()));
}

Tensor unflatten(const Tensor& self, int64_t dim, IntArrayRef sizes) {
  TARRY_CALL("unflatten");
  dim = existing_dim(self, dim);
  if (sizes.empty()) fail(call_name(), "needs at least one size");
  return self.view(spliced(self.sizes(), dim, dim, infer_sizes(sizes, self.size(dim))));
}

Tensor squeeze(const Tensor& self, IntArrayRef dims) {
  TARRY_CALL("squeeze");
  const DimVector chosen = wrap_dims(dims, self.dim());
  DimVector sizes;
  DimVector strides;
  for (int64_t dim = 0; dim < self.dim(); ++dim) {
    if (self.size(dim) == 1 && std::count(chosen.begin(), chosen.end(), dim) > 0) continue;
    sizes.push_back(self.size(dim));
    strides.push_back(self.stride(dim));
  }
  return regrouped(self, std::move(sizes), std::move(strides));
}

Tensor squeeze(const Tensor& self, int64_t dim) {
  TARRY_CALL("squeeze");
  return squeeze(self, IntArrayRef(dim));
}

Tensor squeeze(const Tensor& self) {
  TARRY_CALL("squeeze");
  return squeeze(self, all_dims(self.dim()));
}

Tensor unsqueeze(const Tensor& self, int64_t dim) {
  TARRY_CALL("unsqueeze");
  dim = wrap_dim(dim, self.dim() + 1);
  const int64_t stride = dim < self.dim() ? self.size(dim) * self.stride(dim) : 1;
  return regrouped(self, spliced(self.sizes(), dim, dim - 1, 1),
                   spliced(self.strides(), dim, dim - 1, stride));
}

Tensor permute(const Tensor& self, IntArrayRef dims) {
  TARRY_CALL("permute");
  if (dims.size() != self.sizes().size()) {
    fail(call_name(), "{} does not list each dimension of {}", ir::to_string(dims), describe(self));
  }
  const DimVector order = wrap_dims(dims, self.dim());
  return make_view(
      self, permuted(array_of(self), order),
      [order](const Tensor& gradient, IntArrayRef) { return gradient.permute(inverse(order)); });
}

Tensor movedim(const Tensor& self, IntArrayRef source, IntArrayRef destination) {
  TARRY_CALL("movedim");
  if (source.size() != destination.size()) {
    fail(call_name(), "dims {} need as many destinations, but got {}", ir::to_string(source),
         ir::to_string(destination));
  }
  const DimVector from = wrap_dims(source, self.dim());
  const DimVector to = wrap_dims(destination, self.dim());
  if (self.dim() == 0) return alias(self);
  constexpr int64_t kFree = -1;
  DimVector order(self.dim(), kFree);
  for (size_t i = 0; i < from.size(); ++i) order[to[i]] = from[i];
  for (int64_t dim = 0; dim < self.dim(); ++dim) {
    const bool stays = std::count(from.begin(), from.end(), dim) == 0;
    if (stays) *std::find(order.begin(), order.end(), kFree) = dim;
  }
  return permute(self, order);
}

Tensor movedim(const Tensor& self, int64_t source, int64_t destination) {
  TARRY_CALL("movedim");
  return movedim(self, IntArrayRef(source), IntArrayRef(destination));
}

Tensor transpose(const Tensor& self, int64_t dim0, int64_t dim1) {
  TARRY_CALL("transpose");
  dim0 = wrap_dim(dim0, self.dim());
  dim1 = wrap_dim(dim1, self.dim());
  Array array = array_of(self);
  if (dim0 != dim1) {
    std::swap(array.sizes[dim0], array.sizes[dim1]);
    std::swap(array.strides[dim0], array.strides[dim1]);
  }
  return make_view(self, std::move(array), [=](const Tensor& gradient, IntArrayRef) {
    return gradient.transpose(dim0, dim1);
  });
}

Tensor t(const Tensor& self) {
  TARRY_CALL("t");
  if (self.dim() > 2) fail(call_name(), "takes at most 2 dimensions, but got {}", describe(self));
  return transpose(self, 0, -1);
}

Tensor Tensor::mT() const {
  TARRY_CALL("mT");
  if (dim() == 0) return *this;
  check_dims_at_least(*this, 2);
  return transpose(-2, -1);
}

Tensor Tensor::mH() const {
  TARRY_CALL("mH");
  return mT();
}

Tensor Tensor::numpy_T() const {
  TARRY_CALL("numpy_T");
  DimVector order = all_dims(dim());
  std::reverse(order.begin(), order.end());
  return permute(order);
}

Tensor Tensor::expand(IntArrayRef size) const {
  TARRY_CALL("expand");
  const Array& own = array_of(*this);
  Array array{own.storage, DimVector(size), DimVector(size.size()), own.offset};
  bool is_valid = size.size() >= own.sizes.size();
  for (size_t old = 0; is_valid && old < own.sizes.size(); ++old) {
    const size_t dim = size.size() - own.sizes.size() + old;
    if (size[dim] == -1 || size[dim] == own.sizes[old]) {
      array.sizes[dim] = own.sizes[old];
      array.strides[dim] = own.strides[old];
    } else {
      is_valid = own.sizes[old] == 1;
    }
  }
  if (!is_valid) {
    fail(call_name(), "sizes {} cannot be expanded to {}: only a size of 1 can change",
         ir::to_string(own.sizes), ir::to_string(size));
  }
  ir::check_shape(call_name(), array.sizes);
  return make_view(*this, std::move(array), &sum_to);
}

std::vector<Tensor> broadcast_tensors(TensorList tensors) {
  TARRY_CALL("broadcast_tensors");
  DimVector sizes;
  for (const Tensor& tensor : tensors) sizes = broadcast_sizes(sizes, tensor.sizes());
  std::vector<Tensor> expanded = tensors.vec();
  for (Tensor& tensor : expanded) {
    if (tensor.sizes() != sizes) tensor = tensor.expand(sizes);
  }
  return expanded;
}

Tensor Tensor::sum_to_size(IntArrayRef size) const {
  TARRY_CALL("sum_to_size");
  if (broadcast_sizes(size, sizes()) != sizes()) {
    fail(call_name(), "sizes {} do not expand to {}", ir::to_string(size), describe(*this));
  }
  return sum_to(*this, size);
}

Tensor slice(const Tensor& self, int64_t dim, std::optional<int64_t> start,
             std::optional<int64_t> end, int64_t step) {
  TARRY_CALL("slice");
  dim = existing_dim(self, dim);
  if (step <= 0) fail(call_name(), "the step must be positive, but is {}", step);
  const int64_t size = self.size(dim);
  const auto place = [&](int64_t at) {
    return std::clamp<int64_t>(at < 0 ? at + size : at, 0, size);
  };
  const int64_t first = place(start.value_or(0));
  const int64_t last = place(end.value_or(size));
  Array array =
      narrowed(array_of(self), dim, first, last > first ? (last - first - 1) / step + 1 : 0);
  if (array.sizes[dim] > 1) array.strides[dim] *= step;
  return make_view(self, std::move(array), [=](const Tensor& gradient, IntArrayRef sizes) {
    Tensor padded = gradient.new_zeros(sizes);
    padded.slice(dim, first, last, step).copy_(gradient);
    return padded;
  });
}

Tensor narrow(const Tensor& self, int64_t dim, int64_t start, int64_t length) {
  TARRY_CALL("narrow");
  const int64_t size = self.size(existing_dim(self, dim));
  const int64_t first = start < 0 ? start + size : start;
  if (first < 0 || first > size) {
    fail_index(call_name(), "start {} does not fit dim {} of {}", start, dim, describe(self));
  }
  if (length < 0 || length > size - first) {
    fail(call_name(), "start {} and length {} do not fit dim {} of {}", start, length, dim,
         describe(self));
  }
  return slice(self, dim, first, first + length);
}

Tensor select(const Tensor& self, int64_t dim, int64_t index) {
  TARRY_CALL("select");
  dim = existing_dim(self, dim);
  const int64_t size = self.size(dim);
  if (index < -size || index >= size) {
    fail_index(call_name(), "index {} is out of range for dim {} of {}", index, dim,
               describe(self));
  }
  return make_view(self, selected(array_of(self), dim, index < 0 ? index + size : index),
                   [=](const Tensor& gradient, IntArrayRef sizes) {
                     Tensor padded = gradient.new_zeros(sizes);
                     padded.select(dim, index).copy_(gradient);
                     return padded;
                   });
}

Tensor Tensor::operator[](int64_t index) const {
  TARRY_CALL("operator[]");
  return select(0, index);
}

Tensor Tensor::operator[](const Scalar& index) const {
  TARRY_CALL("operator[]");
  if (!index.isIntegral(/*include_bool=*/false)) {
    fail(call_name(), "the index must be an integer, but is {}", ir::name_of(index.type()));
  }
  return select(0, index.toLong());
}

Tensor Tensor::operator[](const Tensor& index) const {
  TARRY_CALL("operator[]");
  if (index.dim() != 0 || !isIntegralType(index.dtype(), /*include_bool=*/false)) {
    fail(call_name(), "the index must be a 0-dim integer, but is {}", describe(index));
  }
  return select(0, index.item<int64_t>());
}

Tensor Tensor::view_as(const Tensor& other) const {
  TARRY_CALL("view_as");
  return view(other.sizes());
}

Tensor Tensor::reshape_as(const Tensor& other) const {
  TARRY_CALL("reshape_as");
  return reshape(other.sizes());
}

Tensor Tensor::expand_as(const Tensor& other) const {
  TARRY_CALL("expand_as");
  return expand(other.sizes());
}

}  // namespace tarry
