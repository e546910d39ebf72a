// Views with strides of their own making, and the methods that give a tensor another view.
#include <tarry/factories.h>
#include <tarry/pointwise.h>
#include <tarry/shape.h>

#include "backend/self_overlap.h"
#include "core/ops/compose.h"
#include "core/ops/copy.h"
#include "core/ops/positions.h"

namespace tarry {

using namespace core;

namespace {

// Throws unless it describes a view. Returns how many elements its storage must have.
int64_t reach_of(const Array& array) {
  ir::check_shape(call_name(), array.sizes);
  bool is_valid = array.sizes.size() == array.strides.size() && array.offset >= 0;
  int64_t last = array.offset;
  for (size_t dim = 0; is_valid && dim < array.sizes.size(); ++dim) {
    int64_t span = 0;
    is_valid = array.strides[dim] >= 0 &&
               !__builtin_mul_overflow(array.sizes[dim] - 1, array.strides[dim], &span) &&
               !__builtin_add_overflow(last, span, &last) && last < INT64_MAX;
  }
  if (!is_valid) {
    fail(call_name(),
         "sizes {}, strides {} and offset {} are no view: it needs a stride for each size, and "
         "nothing negative",
         ir::to_string(array.sizes), ir::to_string(array.strides), array.offset);
  }
  return array.numel() > 0 ? last + 1 : 0;
}

// Makes `self` a view that has no history, on a larger copy of the storage if it needs one.
Tensor& repoint(const Tensor& self, Array array) {
  const int64_t present = array.storage->numel;
  if (const int64_t needed = reach_of(array); needed > present) {
    const Tensor larger = self.new_empty(needed);
    larger.narrow(0, 0, present).copy_(make_tensor({array.storage, {present}, {1}}));
    array.storage = array_of(larger).storage;
  }
  self.set_data(make_tensor(std::move(array)));
  return const_cast<Tensor&>(self);
}

void check_settable(const Tensor& self, const Tensor& source) {
  check_same_dtype(self, source);
  check_same_device(self, source);
  if (is_tracked(self) || is_tracked(source)) {
    fail(call_name(), "has no gradient; use NoGradGuard, or set_data()");
  }
}

DimVector strides_in(MemoryFormat format, IntArrayRef sizes) {
  const DimVector order = order_in(format, sizes.size());
  Array array = permuted({nullptr, DimVector(sizes), DimVector(sizes.size())}, order);
  array.strides = ir::dense_strides(array.sizes);
  return permuted(array, inverse(order)).strides;
}

}  // namespace

Tensor as_strided(const Tensor& self, IntArrayRef size, IntArrayRef stride,
                  std::optional<int64_t> storage_offset) {
  TARRY_CALL("as_strided");
  const Array& own = array_of(self);
  Array array{own.storage, DimVector(size), DimVector(stride), storage_offset.value_or(own.offset)};
  const int64_t length = own.storage->numel;
  if (reach_of(array) > length) {
    fail(call_name(), "sizes {}, strides {} and offset {} reach past the storage's {} elements",
         ir::to_string(size), ir::to_string(stride), array.offset, length);
  }
  const auto backward = [length, strides = array.strides, offset = array.offset,
                         own_strides = own.strides,
                         own_offset = own.offset](const Tensor& gradient, IntArrayRef sizes) {
    Tensor totals = added_up(gradient, strides, offset, length);
    // Elements of `self` that are one in memory share its gradient.
    if (backend::may_overlap(sizes, own_strides)) {
      const Tensor sharers = added_up(gradient.new_ones(sizes), own_strides, own_offset, length);
      totals = totals / sharers.clamp_min(1);
    }
    return totals.as_strided(sizes, own_strides, own_offset);
  };
  return make_view(self, std::move(array), backward);
}

Tensor Tensor::unfold(int64_t dim, int64_t size, int64_t step) const {
  TARRY_CALL("unfold");
  dim = wrap_dim(dim, this->dim());
  const int64_t length = this->dim() > 0 ? sizes()[dim] : 1;
  if (size < 0 || size > length || step <= 0) {
    fail(call_name(), "windows of {} in steps of {} do not fit dim {} of {}", size, step, dim,
         describe(*this));
  }
  if (this->dim() == 0) return view(1).narrow(0, 0, size);
  Array array = array_of(*this);
  array.sizes.push_back(size);
  array.strides.push_back(array.strides[dim]);
  array.sizes[dim] = (length - size) / step + 1;
  if (step <= length) array.strides[dim] *= step;
  return make_view(*this, std::move(array), [=](const Tensor& gradient, IntArrayRef own) {
    const Tensor places = arange(length, gradient.device()).unfold(0, size, step).flatten();
    const Tensor windows = gradient.movedim(-1, dim + 1).flatten(dim, dim + 1);
    return gradient.new_zeros(own).index_add(dim, places, windows);
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and parameter lists.
#define IN_PLACE_VIEW(name, parameters, ...) \
  Tensor& Tensor::name##_ parameters const { \
    TARRY_CALL(#name "_");                   \
    become(*this, name(__VA_ARGS__));        \
    return const_cast<Tensor&>(*this);       \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
IN_PLACE_VIEW(squeeze, ())
IN_PLACE_VIEW(squeeze, (int64_t dim), dim)
IN_PLACE_VIEW(squeeze, (IntArrayRef dims), dims)
IN_PLACE_VIEW(unsqueeze, (int64_t dim), dim)
IN_PLACE_VIEW(transpose, (int64_t dim0, int64_t dim1), dim0, dim1)
IN_PLACE_VIEW(swapaxes, (int64_t dim0, int64_t dim1), dim0, dim1)
IN_PLACE_VIEW(swapdims, (int64_t dim0, int64_t dim1), dim0, dim1)
IN_PLACE_VIEW(t, ())
IN_PLACE_VIEW(as_strided, (IntArrayRef size, IntArrayRef stride, std::optional<int64_t> storage_offset), size, stride, storage_offset)
// clang-format on

Tensor& Tensor::resize_(IntArrayRef size, std::optional<MemoryFormat> memory_format) const {
  TARRY_CALL("resize_");
  if (requires_grad()) fail(call_name(), "a tensor that requires grad cannot be resized");
  if (size == sizes() && !memory_format) return const_cast<Tensor&>(*this);
  ir::check_shape(call_name(), size);
  return repoint(*this, {array_of(*this).storage, DimVector(size),
                         strides_in(memory_format.value_or(MemoryFormat::Contiguous), size),
                         storage_offset()});
}

Tensor& Tensor::resize_as_(const Tensor& other, std::optional<MemoryFormat> memory_format) const {
  TARRY_CALL("resize_as_");
  if (memory_format == MemoryFormat::Preserve) memory_format = other.suggest_memory_format();
  return resize_(other.sizes(), memory_format);
}

Tensor& Tensor::set_() const {
  TARRY_CALL("set_");
  return set_(new_empty(0));
}

Tensor& Tensor::set_(const Tensor& source) const {
  TARRY_CALL("set_");
  check_settable(*this, source);
  return repoint(*this, array_of(source));
}

Tensor& Tensor::set_(const Tensor& source, int64_t offset, IntArrayRef size,
                     IntArrayRef stride) const {
  TARRY_CALL("set_");
  check_settable(*this, source);
  if (!source.is_contiguous()) fail(call_name(), "the source must be contiguous");
  ir::check_shape(call_name(), size);
  return repoint(*this, {array_of(source).storage, DimVector(size),
                         stride.empty() ? ir::dense_strides(size) : DimVector(stride),
                         source.storage_offset() + offset});
}

}  // namespace tarry
