#include "core/ops/copy.h"

#include <tarry/factories.h>

#include "core/ops/compose.h"
#include "core/record/record.h"

namespace tarry {

using namespace core;

namespace {

Tensor same_values(const Tensor& source, Array copy) {
  return derived_from(source, make_tensor(std::move(copy)),
                      [](const Tensor& gradient, IntArrayRef) { return gradient; });
}

Array on_other_device(const Tensor& source, DeviceType device) {
  // One number travels as a kernel's argument, which needs no copy and lets it fuse.
  if (source.dim() == 0 && device == kCUDA) {
    return array_of(filled({}, source.item(), source.options().device(device)));
  }
  return copy_in_memory_order(array_of(source),
                              [&](const Array& array) { return transfer(array, device); });
}

Tensor moved(const Tensor& source, DeviceType device) {
  return derived_from(
      source, make_tensor(on_other_device(source, device)),
      [home = source.device()](const Tensor& gradient, IntArrayRef) { return gradient.to(home); });
}

Tensor converted_to(const Tensor& source, DeviceType device, ScalarType dtype) {
  if (array_of(source).device() == device) return source.to(dtype);
  // The narrower of the two dtypes makes the trip.
  const bool narrows = elementSize(dtype) < elementSize(source.dtype());
  return narrows ? moved(source.to(dtype), device) : moved(source, device).to(dtype);
}

}  // namespace

Tensor core::dense_copy(const Tensor& source) {
  return same_values(source, snapshot(array_of(source)));
}

Tensor& core::store(const Tensor& target, const Tensor& result) {
  if (result.sizes() != target.sizes() || !can_cast(result.dtype(), target.dtype())) {
    fail(call_name(), "the result, {}, cannot be stored in {}", describe(result), describe(target));
  }
  overwrite(target, result.to(target.dtype()), Source::kComputedFromTarget);
  return const_cast<Tensor&>(target);
}

Tensor clone(const Tensor& self) {
  TARRY_CALL("clone");
  return same_values(self, array_of(frozen(self)));
}

Tensor detach(const Tensor& self) {
  TARRY_CALL("detach");
  return make_tensor(array_of(self));
}

Tensor Tensor::contiguous() const {
  TARRY_CALL("contiguous");
  return is_contiguous() ? *this : dense_copy(*this);
}

Tensor Tensor::to(ScalarType dtype, bool /*non_blocking*/, bool copy) const {
  TARRY_CALL("to");
  if (dtype == scalar_type()) return copy ? clone() : *this;
  return dispatch(ir::ops::cast, {*this}, {}, ir::Type{dtype, DimVector(sizes())});
}

Tensor Tensor::to(TensorOptions options, bool non_blocking, bool copy) const {
  TARRY_CALL("to");
  if (options.requires_grad()) fail(call_name(), "cannot set requires_grad; use requires_grad_()");
  options = completed_from(*this, options);
  const DeviceType target = open_device(options.device());
  if (target == array_of(*this).device()) return to(options.dtype(), non_blocking, copy);
  return converted_to(*this, target, options.dtype());
}

Tensor Tensor::to(Device device, ScalarType dtype, bool non_blocking, bool copy) const {
  TARRY_CALL("to");
  return to(TensorOptions(device).dtype(dtype), non_blocking, copy);
}

Tensor Tensor::to(const Tensor& other, bool non_blocking, bool copy) const {
  TARRY_CALL("to");
  return to(other.options(), non_blocking, copy);
}

Tensor Tensor::type_as(const Tensor& other) const {
  TARRY_CALL("type_as");
  return to(other);
}

Tensor Tensor::cpu() const {
  TARRY_CALL("cpu");
  return to(kCPU);
}

Tensor Tensor::cuda() const {
  TARRY_CALL("cuda");
  return to(kCUDA);
}

Tensor& Tensor::copy_(const Tensor& source, bool /*non_blocking*/) const {
  TARRY_CALL("copy_");
  const Array& own = array_of(*this);
  const Tensor converted = converted_to(source, own.device(), own.dtype());
  overwrite(*this, converted.sizes() == sizes() ? converted : converted.expand(sizes()),
            Source::kUnrelated);
  return const_cast<Tensor&>(*this);
}

Tensor& Tensor::fill_(const Scalar& value) const {
  TARRY_CALL("fill_");
  // Unlike other writes, a fill makes sense where elements share memory.
  Tensor distinct = *this;
  for (int64_t dim = 0; dim < this->dim(); ++dim) {
    if (strides()[dim] == 0 && sizes()[dim] > 1) distinct = distinct.narrow(dim, 0, 1);
  }
  overwrite(distinct, full_like(distinct, value), Source::kUnrelated);
  return const_cast<Tensor&>(*this);
}

Tensor& Tensor::fill_(const Tensor& value) const {
  TARRY_CALL("fill_");
  check_one_value(value);
  return copy_(value);
}

Tensor& Tensor::zero_() const {
  TARRY_CALL("zero_");
  return fill_(0);
}

// NOLINTNEXTLINE(bugprone-unhandled-self-assignment): a copy may overlap its source.
Tensor& Tensor::operator=(const Tensor& source) && {
  TARRY_CALL("copy_");
  copy_(source);
  return *this;
}

// NOLINTNEXTLINE(performance-noexcept-move-constructor,bugprone-exception-escape): it is a write.
Tensor& Tensor::operator=(Tensor&& source) && {
  TARRY_CALL("copy_");
  copy_(source);
  return *this;
}

Tensor& Tensor::operator=(const Scalar& value) && {
  TARRY_CALL("fill_");
  fill_(value);
  return *this;
}

}  // namespace tarry
