#include "core/ops/compose.h"

#include "core/autograd/history.h"
#include "core/record/record.h"
#include "core/sharding/factories.h"

namespace tarry::core {

namespace {

bool is_aligned(ScalarType dtype, Operands operands) {
  const Array* previous = nullptr;
  for (const Operand& operand : operands) {
    if (!operand.is_tensor()) continue;
    const Array& array = array_of(operand.tensor());
    if (array.dtype() != dtype) return false;
    if (previous && (array.sizes != previous->sizes || array.device() != previous->device())) {
      return false;
    }
    previous = &array;
  }
  return true;
}

}  // namespace

Aligned::Aligned(ScalarType dtype, Operands operands, size_t first_converted)
    : count_(operands.size()) {
  IntArrayRef sizes;
  DimVector broadcast;
  bool is_first = true;
  bool is_on_gpu = false;
  for (const Operand& operand : operands) {
    if (!operand.is_tensor()) continue;
    const Array& array = array_of(operand.tensor());
    is_on_gpu = is_on_gpu || array.device() == kCUDA;
    const IntArrayRef own = array.sizes;
    if (is_first) {
      sizes = own;
    } else if (own != sizes) {
      sizes = broadcast = broadcast_sizes(sizes, own);
    }
    is_first = false;
  }

  for (size_t i = 0; i < count_; ++i) {
    Operand& operand = operands_[i] = operands[i];
    if (!operand.is_tensor()) continue;
    const Array& array = array_of(operand.tensor());
    const bool needs_expanding = !sizes.equals(array.sizes);
    const bool needs_converting = i >= first_converted && array.dtype() != dtype;
    if (is_on_gpu && array.sizes.empty()) operand = adjusted_[i] = operand.tensor().cuda();
    if (needs_converting) operand = adjusted_[i] = operand.tensor().to(dtype);
    if (needs_expanding) operand = adjusted_[i] = operand.tensor().expand(sizes);
  }
}

Tensor pointwise(const ir::OpDef& op, ScalarType dtype, Operands operands) {
  if (is_aligned(dtype, operands)) return dispatch(op, operands);
  return dispatch(op, Aligned(dtype, operands));
}

Tensor filled(IntArrayRef sizes, const Scalar& value, TensorOptions options) {
  return generate(ir::ops::copy, {value}, sizes, options);
}

DimVector with_ones_at(IntArrayRef sizes, IntArrayRef dims) {
  DimVector kept(sizes);
  for (const int64_t dim : dims) kept[dim] = 1;
  return kept;
}

Tensor sum_to(const Tensor& gradient, IntArrayRef sizes) {
  const IntArrayRef expanded = gradient.sizes();
  const size_t added = expanded.size() - sizes.size();
  DimVector dims;
  for (size_t dim = 0; dim < expanded.size(); ++dim) {
    if (expanded[dim] != (dim < added ? 1 : sizes[dim - added])) dims.push_back(dim);
  }
  return (dims.empty() ? gradient : gradient.sum(dims)).view(sizes);
}

Tensor reshaped(Tensor temporary, IntArrayRef sizes) {
  if (temporary.sizes() == sizes) return temporary;
  return standalone(temporary.reshape(sizes));
}

IntArrayRef batch_sizes(const Tensor& matrices) {
  return matrices.sizes().slice(0, matrices.dim() - 2);
}

Tensor with_batch(const Tensor& matrices, IntArrayRef batch) {
  if (batch_sizes(matrices) == batch) return matrices;
  DimVector sizes(batch);
  sizes.append({matrices.size(-2), matrices.size(-1)});
  return matrices.expand(sizes);
}

std::string describe(const Tensor& tensor) { return ir::to_string(array_of(tensor).type()); }

void check_real(ScalarType dtype) {
  if (!isFloatingType(dtype)) {
    fail(call_name(), "needs a floating-point dtype, but got {}", ir::name_of(dtype));
  }
}

void check_not_bool(ScalarType dtype) {
  if (dtype == kBool) fail(call_name(), "is not defined for bool");
}

void check_same_dtype(const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype()) {
    fail(call_name(), "{} and {} must have the same dtype", describe(a), describe(b));
  }
}

void check_same_device(const Tensor& a, const Tensor& b) {
  check_same_device(array_of(a), array_of(b));
}

void check_one_value(const Tensor& value) {
  if (value.dim() != 0) fail(call_name(), "the value must be 0-dim, but is {}", describe(value));
}

void check_dims_at_least(const Tensor& tensor, int64_t count) {
  if (tensor.dim() < count) {
    fail(call_name(), "needs at least {} dimension{}, but got {}", count, count > 1 ? "s" : "",
         describe(tensor));
  }
}

int64_t existing_dim(const Tensor& self, int64_t dim) {
  if (self.dim() == 0) {
    fail_index(call_name(), "needs at least 1 dimension, but got {}", describe(self));
  }
  return wrap_dim(dim, self.dim());
}

void check_new(IntArrayRef sizes, const TensorOptions& options) {
  ir::check_shape(call_name(), sizes);
  open_device(options.device());
}

Tensor finish_new(Tensor tensor, const TensorOptions& options) {
  if (options.requires_grad()) tensor.requires_grad_();
  return tensor;
}

TensorOptions completed_from(const Tensor& model, TensorOptions options) {
  const Array& array = array_of(model);
  if (!options.has_dtype()) options = options.dtype(array.dtype());
  return options.has_device() ? options : options.device(array.device());
}

Tensor make_like(const Tensor& model, TensorOptions options,
                 const std::function<Tensor(IntArrayRef, TensorOptions)>& factory) {
  options = completed_from(model, options);
  const MemoryFormat format = options.memory_format_opt().value_or(MemoryFormat::Preserve);
  const DimVector order = format == MemoryFormat::Preserve ? memory_order(array_of(model))
                                                           : order_in(format, model.dim());
  options = options.memory_format(std::nullopt);
  const Array in_order = permuted(array_of(model), order);
  const PlacedLike scope(in_order);
  if (order.empty()) return factory(model.sizes(), options);
  const Tensor dense = factory(in_order.sizes, options.requires_grad(false));
  return finish_new(make_tensor(permuted(array_of(dense), inverse(order))), options);
}

}  // namespace tarry::core
