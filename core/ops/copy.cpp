#include "core/ops/copy.h"

#include <tarry/factories.h>
#include <tarry/shape.h>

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

// `self`, with `source` in the place of the view that `part_of` gives.
template <typename View>
Tensor with_part(const Tensor& self, const Tensor& source, const View& part_of) {
  Tensor result = self.clone();
  const Tensor part = part_of(result);
  if (part.sizes() != source.sizes()) {
    fail(call_name(), "{} cannot take the place of {}", describe(source), describe(part));
  }
  part.copy_(source);
  return result;
}

}  // namespace

Tensor core::dense_copy(const Tensor& source) {
  return same_values(source, snapshot(array_of(source)));
}

Tensor core::copy_in(MemoryFormat format, const Tensor& source) {
  if (format == MemoryFormat::Preserve) return source.clone();
  const DimVector order = order_in(format, source.dim());
  return same_values(source, permuted(snapshot(permuted(array_of(source), order)), inverse(order)));
}

Tensor& core::store(const Tensor& target, const Tensor& result) {
  const Array& own = array_of(target);
  const Array& value = array_of(result);
  if (value.sizes != own.sizes || !can_cast(value.dtype(), own.dtype())) {
    fail(call_name(), "the result, {}, cannot be stored in {}", describe(result), describe(target));
  }
  if (value.dtype() != own.dtype()) return store(target, result.to(own.dtype()));
  overwrite(target, result, Source::kComputedFromTarget);
  return const_cast<Tensor&>(target);
}

Tensor clone(const Tensor& self) {
  TARRY_CALL("clone");
  return same_values(self, array_of(frozen(self)));
}

Tensor clone(const Tensor& self, std::optional<MemoryFormat> memory_format) {
  TARRY_CALL("clone");
  return copy_in(memory_format.value_or(MemoryFormat::Preserve), self);
}

Tensor narrow_copy(const Tensor& self, int64_t dim, int64_t start, int64_t length) {
  TARRY_CALL("narrow_copy");
  return dense_copy(self.narrow(dim, start, length));
}

Tensor select_scatter(const Tensor& self, const Tensor& source, int64_t dim, int64_t index) {
  TARRY_CALL("select_scatter");
  return with_part(self, source, [&](const Tensor& all) { return all.select(dim, index); });
}

Tensor slice_scatter(const Tensor& self, const Tensor& source, int64_t dim,
                     std::optional<int64_t> start, std::optional<int64_t> end, int64_t step) {
  TARRY_CALL("slice_scatter");
  return with_part(self, source,
                   [&](const Tensor& all) { return all.slice(dim, start, end, step); });
}

Tensor detach(const Tensor& self) {
  TARRY_CALL("detach");
  return make_tensor(array_of(self));
}

Tensor Tensor::contiguous(MemoryFormat memory_format) const {
  TARRY_CALL("contiguous");
  if (is_contiguous(memory_format)) return *this;
  if (memory_format == MemoryFormat::Preserve) {
    fail(call_name(), "cannot preserve strides {}", ir::to_string(strides()));
  }
  return memory_format == MemoryFormat::Contiguous ? dense_copy(*this)
                                                   : copy_in(memory_format, *this);
}

Tensor Tensor::to(ScalarType dtype, bool /*non_blocking*/, bool copy,
                  std::optional<MemoryFormat> memory_format) const {
  TARRY_CALL("to");
  const MemoryFormat format = memory_format.value_or(MemoryFormat::Preserve);
  if (dtype != scalar_type()) {
    Tensor cast = dispatch(ir::ops::cast, {*this}, {}, ir::Type{dtype, DimVector(sizes())});
    return format == MemoryFormat::Preserve ? cast : copy_in(format, cast);
  }
  const bool keeps_format = format == MemoryFormat::Preserve || format == suggest_memory_format();
  return keeps_format && !copy ? *this : copy_in(format, *this);
}

Tensor Tensor::to(TensorOptions options, bool non_blocking, bool copy,
                  std::optional<MemoryFormat> memory_format) const {
  TARRY_CALL("to");
  if (options.requires_grad()) fail(call_name(), "cannot set requires_grad; use requires_grad_()");
  if (options.memory_format_opt()) {
    if (memory_format) fail(call_name(), "the memory format is given twice");
    memory_format = options.memory_format_opt();
  }
  options = completed_from(*this, options);
  const DeviceType target = open_device(options.device());
  const ScalarType dtype = options.dtype();
  if (target == array_of(*this).device()) return to(dtype, non_blocking, copy, memory_format);
  return converted_to(*this, target, dtype).to(dtype, non_blocking, false, memory_format);
}

Tensor Tensor::to(Device device, ScalarType dtype, bool non_blocking, bool copy,
                  std::optional<MemoryFormat> memory_format) const {
  TARRY_CALL("to");
  return to(TensorOptions(device).dtype(dtype), non_blocking, copy, memory_format);
}

Tensor Tensor::to(const Tensor& other, bool non_blocking, bool copy,
                  std::optional<MemoryFormat> memory_format) const {
  TARRY_CALL("to");
  return to(other.options(), non_blocking, copy, memory_format);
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

Tensor Tensor::pin_memory() const {
  TARRY_CALL("pin_memory");
  if (!is_cpu()) fail(call_name(), "takes a tensor on the CPU, but this is on {}", device().str());
  return clone();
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

Tensor& fill_(const Tensor& self, const Scalar& value) {
  TARRY_CALL("fill_");
  return self.fill_(value);
}

Tensor& fill_(const Tensor& self, const Tensor& value) {
  TARRY_CALL("fill_");
  return self.fill_(value);
}

Tensor& zero_(const Tensor& self) {
  TARRY_CALL("zero_");
  return self.zero_();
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
