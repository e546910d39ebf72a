// A tensor's properties, and the ways to read it.
#include <cstring>

#include "core/record/call.h"
#include "core/record/record.h"
#include "core/tensor/impl.h"
#include "core/tensor/layout.h"
#include "ir/fail.h"

namespace tarry {

using core::array_of;
using core::call_name;

namespace {

Scalar load(const std::byte* address, ScalarType dtype) {
  return visit_scalar_type(dtype, [&](auto element) {
    std::memcpy(&element, address, sizeof element);
    return Scalar(element);
  });
}

int64_t entry(IntArrayRef list, int64_t dim) {
  if (list.empty())
    fail_index(call_name(), "dim {} was given, but the tensor has no dimensions", dim);
  return list[core::wrap_dim(dim, static_cast<int64_t>(list.size()))];
}

// To a program, an undefined tensor has the sizes [0]. To an op it is an error.
IntArrayRef sizes_of_undefined() {
  static constexpr int64_t kSize = 0;
  if (core::current_call.name != nullptr) core::fail_undefined();
  return {&kSize, 1};
}

// The one that has channels last, for so many dimensions.
MemoryFormat channels_last_for(int64_t dims) {
  if (dims == 4) return MemoryFormat::ChannelsLast;
  return dims == 5 ? MemoryFormat::ChannelsLast3d : MemoryFormat::Contiguous;
}

core::Array seen_in(MemoryFormat format, const Tensor& tensor) {
  return core::permuted(array_of(tensor), core::order_in(format, tensor.dim()));
}

}  // namespace

void core::fail_undefined() { fail(call_name(), "expected a tensor, but it is undefined"); }

IntArrayRef Tensor::sizes() const {
  return defined() ? IntArrayRef(impl_->array.sizes) : sizes_of_undefined();
}
IntArrayRef Tensor::strides() const { return array_of(*this).strides; }
int64_t Tensor::storage_offset() const { return array_of(*this).offset; }
int64_t Tensor::numel() const { return ir::numel(sizes()); }
bool Tensor::is_contiguous() const { return array_of(*this).is_contiguous(); }
ScalarType Tensor::scalar_type() const { return array_of(*this).dtype(); }
Device Tensor::device() const { return core::full_name(array_of(*this).device()); }

int64_t Tensor::size(int64_t dim) const {
  const IntArrayRef all = sizes();
  TARRY_CALL("size");
  return entry(all, dim);
}

int64_t Tensor::stride(int64_t dim) const {
  TARRY_CALL("stride");
  return entry(strides(), dim);
}

bool Tensor::is_contiguous(MemoryFormat format) const {
  if (format == MemoryFormat::Contiguous || format == MemoryFormat::Preserve) {
    return is_contiguous();
  }
  return format == channels_last_for(dim()) && seen_in(format, *this).is_contiguous();
}

MemoryFormat Tensor::suggest_memory_format() const {
  if (core::memory_order(array_of(*this)).empty()) return MemoryFormat::Contiguous;
  const MemoryFormat format = channels_last_for(dim());
  return core::memory_order(seen_in(format, *this)).empty() ? format : MemoryFormat::Contiguous;
}

bool Tensor::is_view() const { return core::impl_of(*this).base != nullptr; }

bool Tensor::is_set_to(const Tensor& other) const {
  return is_alias_of(other) && storage_offset() == other.storage_offset() &&
         sizes() == other.sizes() && strides() == other.strides();
}

bool Tensor::is_alias_of(const Tensor& other) const {
  return array_of(*this).storage == array_of(other).storage;
}

Scalar Tensor::item() const {
  TARRY_CALL("item");
  if (numel() != 1) {
    fail(call_name(), "needs one element, but the sizes are {}", ir::to_string(sizes()));
  }
  alignas(double) std::byte element[sizeof(double)];
  core::download(array_of(*this), element);
  return load(element, scalar_type());
}

void Tensor::read_into(void* destination, ScalarType dtype) const {
  TARRY_CALL("to_vector");
  const core::Array& array = array_of(*this);
  if (dtype == array.dtype()) return core::download(array, destination);

  // Converted here and not by an op, so that reading a computed value records nothing.
  std::vector<std::byte> bytes(nbytes());
  core::download(array, bytes.data());
  const size_t width = elementSize(array.dtype());
  visit_scalar_type(dtype, [&]<typename T>(T) {
    T* next = static_cast<T*>(destination);
    for (size_t at = 0; at < bytes.size(); at += width) {
      *next++ = load(&bytes[at], array.dtype()).to<T>();
    }
  });
}

void* Tensor::data_ptr() const {
  TARRY_CALL("data_ptr");
  return core::escape(array_of(*this));
}

void* Tensor::checked_data_ptr(ScalarType dtype, std::optional<size_t> dims) const {
  TARRY_CALL(dims ? "accessor" : "data_ptr");
  if (dtype != scalar_type()) {
    fail(call_name(), "{} was asked for, but the tensor holds {}", ir::name_of(dtype),
         ir::name_of(scalar_type()));
  }
  if (dims && *dims != sizes().size()) {
    fail(call_name(), "{} dimensions were asked for, but the sizes are {}", *dims,
         ir::to_string(sizes()));
  }
  return data_ptr();
}

}  // namespace tarry
