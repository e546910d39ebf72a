// NumPy's names for views, cuts and joins.
#include <tarry/shape.h>

#include "core/ops/compose.h"

namespace tarry {

using namespace core;

namespace {

std::vector<Tensor> each(TensorList tensors, Tensor (*change)(const Tensor&)) {
  std::vector<Tensor> changed(tensors.size());
  std::transform(tensors.begin(), tensors.end(), changed.begin(), change);
  return changed;
}

Tensor as_columns(const Tensor& tensor) {
  return tensor.dim() < 2 ? tensor.reshape({tensor.numel(), 1}) : tensor;
}

std::vector<Tensor> split_evenly(const Tensor& self, int64_t sections, int64_t dim) {
  if (sections > 0 && self.size(dim) % sections != 0) {
    fail(call_name(), "dim {} of {} cannot be divided by {}", dim, describe(self), sections);
  }
  return tensor_split(self, sections, dim);
}

}  // namespace

#define SYNONYM(Result, name, parameters, ...) \
  Result name parameters {                     \
    TARRY_CALL(#name);                         \
    return __VA_ARGS__;                        \
  }

// clang-format off
SYNONYM(Tensor, ravel, (const Tensor& self), self.contiguous().view(-1))
SYNONYM(Tensor, swapaxes, (const Tensor& self, int64_t dim0, int64_t dim1), transpose(self, dim0, dim1))
SYNONYM(Tensor, swapdims, (const Tensor& self, int64_t dim0, int64_t dim1), transpose(self, dim0, dim1))
SYNONYM(Tensor, adjoint, (const Tensor& self), self.mT())
SYNONYM(Tensor, moveaxis, (const Tensor& self, int64_t source, int64_t destination), movedim(self, source, destination))
SYNONYM(Tensor, moveaxis, (const Tensor& self, IntArrayRef source, IntArrayRef destination), movedim(self, source, destination))
SYNONYM(Tensor, broadcast_to, (const Tensor& self, IntArrayRef size), self.expand(size))

SYNONYM(Tensor, atleast_1d, (const Tensor& self), self.dim() < 1 ? self.view(1) : self)
SYNONYM(Tensor, atleast_2d, (const Tensor& self), self.dim() < 2 ? atleast_1d(self).unsqueeze(0) : self)
SYNONYM(Tensor, atleast_3d, (const Tensor& self), self.dim() < 3 ? atleast_2d(self).unsqueeze(2) : self)
SYNONYM(std::vector<Tensor>, atleast_1d, (TensorList tensors), each(tensors, atleast_1d))
SYNONYM(std::vector<Tensor>, atleast_2d, (TensorList tensors), each(tensors, atleast_2d))
SYNONYM(std::vector<Tensor>, atleast_3d, (TensorList tensors), each(tensors, atleast_3d))

SYNONYM(Tensor, concat, (TensorList tensors, int64_t dim), cat(tensors, dim))
SYNONYM(Tensor, concatenate, (TensorList tensors, int64_t dim), cat(tensors, dim))
SYNONYM(Tensor, vstack, (TensorList tensors), cat(atleast_2d(tensors), 0))
SYNONYM(Tensor, row_stack, (TensorList tensors), vstack(tensors))
SYNONYM(Tensor, hstack, (TensorList tensors), cat(atleast_1d(tensors), tensors.empty() || tensors[0].dim() < 2 ? 0 : 1))
SYNONYM(Tensor, dstack, (TensorList tensors), cat(atleast_3d(tensors), 2))
SYNONYM(Tensor, column_stack, (TensorList tensors), cat(each(tensors, as_columns), 1))
// clang-format on

#define SPLIT(name, least_dims, dim)                                  \
  std::vector<Tensor> name(const Tensor& self, int64_t sections) {    \
    TARRY_CALL(#name);                                                \
    check_dims_at_least(self, least_dims);                            \
    return split_evenly(self, sections, dim);                         \
  }                                                                   \
  std::vector<Tensor> name(const Tensor& self, IntArrayRef indices) { \
    TARRY_CALL(#name);                                                \
    check_dims_at_least(self, least_dims);                            \
    return tensor_split(self, indices, dim);                          \
  }

SPLIT(vsplit, 2, 0)
SPLIT(hsplit, 1, self.dim() > 1 ? 1 : 0)
SPLIT(dsplit, 3, 2)

}  // namespace tarry
