// What composite ops are written with.
#pragma once

#include "core/dispatch.h"
#include "core/record/call.h"
#include "core/tensor/layout.h"
#include "core/tensor/promotion.h"
#include "ir/fail.h"

namespace tarry::core {

// Up to three operands, converted to one dtype and broadcast to one shape. A 0-dim tensor on the
// CPU joins the others on the GPU. It borrows them.
class Aligned {
 public:
  // Operands before `first_converted` keep their own dtypes.
  Aligned(ScalarType dtype, Operands operands, size_t first_converted = 0);
  Aligned(const Aligned&) = delete;
  Aligned& operator=(const Aligned&) = delete;

  operator Operands() const { return {operands_.data(), count_}; }
  const Operand& operator[](size_t i) const { return operands_[i]; }

 private:
  std::array<Operand, 3> operands_;
  std::array<Tensor, 3> adjusted_;
  size_t count_;
};

// Applies a pointwise primitive in `dtype`.
Tensor pointwise(const ir::OpDef& op, ScalarType dtype, Operands operands);

// The value in every element of a new, contiguous tensor. Unlike full(), it checks nothing.
Tensor filled(IntArrayRef sizes, const Scalar& value, TensorOptions options);

// Options for a tensor that is to meet `operand` in an op.
inline TensorOptions beside(const Tensor& operand, ScalarType dtype) {
  return operand.options().dtype(dtype);
}

// f16 and bf16 as f32, so that a composite op rounds only once, at its end.
inline Tensor widened(const Tensor& tensor) { return tensor.to(ir::wide(tensor.dtype())); }

// `sizes` as a reduction over `dims` with keepdim leaves them.
DimVector with_ones_at(IntArrayRef sizes, IntArrayRef dims);

// The gradient of expand: sums over the dimensions that were added or stretched.
Tensor sum_to(const Tensor& gradient, IntArrayRef sizes);

// Gives a temporary another shape, without the result counting as a view.
Tensor reshaped(Tensor temporary, IntArrayRef sizes);

// For a batch of matrices: all sizes but the last two, and a broadcast to other such sizes.
IntArrayRef batch_sizes(const Tensor& matrices);
Tensor with_batch(const Tensor& matrices, IntArrayRef batch);

// "f32[2, 3]", for errors.
std::string describe(const Tensor& tensor);

void check_real(ScalarType dtype);
void check_not_bool(ScalarType dtype);
void check_same_dtype(const Tensor& a, const Tensor& b);
void check_same_device(const Tensor& a, const Tensor& b);
void check_one_value(const Tensor& value);
void check_dims_at_least(const Tensor& tensor, int64_t count);

// As wrap_dim, but a 0-dim tensor has none.
int64_t existing_dim(const Tensor& self, int64_t dim);

// What every factory does before it makes a tensor, and after.
void check_new(IntArrayRef sizes, const TensorOptions& options);
Tensor finish_new(Tensor tensor, const TensorOptions& options);

// For the factories that also take the format as an argument of its own.
inline TensorOptions with_format(TensorOptions options, std::optional<MemoryFormat> format) {
  return format ? options.memory_format(format) : options;
}

// `options`, with the dtype and the device of `model` where it has none.
TensorOptions completed_from(const Tensor& model, TensorOptions options);

// A tensor with the sizes of `model`, and by default its memory order, dtype and device.
Tensor make_like(const Tensor& model, TensorOptions options,
                 const std::function<Tensor(IntArrayRef, TensorOptions)>& factory);

}  // namespace tarry::core
