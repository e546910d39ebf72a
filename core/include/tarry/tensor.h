// A shared handle to a strided view of some storage, with LibTorch's methods. Ops only record work;
// it runs when a value is read. Most methods are documented with their free functions.
//
//   tarry::Tensor x = tarry::arange(6, tarry::kFloat32).view({2, 3});
//   x[0] = 1;
//   float total = x.exp().sum().item<float>();
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include <tarry/accessor.h>
#include <tarry/generator.h>
#include <tarry/list.h>
#include <tarry/op_families.h>
#include <tarry/optional_array_ref.h>
#include <tarry/scalar.h>
#include <tarry/tensor_options.h>

namespace tarry {
namespace core {
struct TensorImpl;
}

namespace autograd {
class Node;
}

namespace indexing {
class TensorIndex;
}

class Tensor;
using TensorList = ArrayRef<Tensor>;
using IndexList = List<std::optional<Tensor>>;

class Tensor {
 public:
  Tensor() = default;  // Undefined: it has the sizes [0], and an op on it throws.
  explicit Tensor(std::shared_ptr<core::TensorImpl> impl) : impl_(std::move(impl)) {}
  Tensor(const Tensor&) = default;
  Tensor(Tensor&&) = default;

  // Assigning to a named handle rebinds it. Assigning to a temporary, as in x[i] = v, writes.
  Tensor& operator=(const Tensor&) & = default;
  Tensor& operator=(Tensor&&) & = default;
  Tensor& operator=(const Tensor& source) &&;
  Tensor& operator=(Tensor&& source) &&;  // NOLINT(performance-noexcept-move-constructor)
  Tensor& operator=(const Scalar& value) &&;

  // ---- Properties. None flushes or blocks.

  bool defined() const { return impl_ != nullptr; }
  void reset() { impl_.reset(); }
  bool is_same(const Tensor& other) const { return impl_ == other.impl_; }
  bool is_alias_of(const Tensor& other) const;
  bool is_set_to(const Tensor& other) const;  // Whether it is the same view of the same storage.
  bool is_view() const;
  size_t use_count() const { return static_cast<size_t>(impl_.use_count()); }
  core::TensorImpl* unsafeGetTensorImpl() const { return impl_.get(); }
  const std::shared_ptr<core::TensorImpl>& getIntrusivePtr() const { return impl_; }

  IntArrayRef sizes() const;
  IntArrayRef strides() const;
  int64_t size(int64_t dim) const;
  int64_t stride(int64_t dim) const;
  int64_t storage_offset() const;
  int64_t dim() const { return static_cast<int64_t>(sizes().size()); }
  int64_t ndimension() const { return dim(); }
  int64_t numel() const;
  bool is_same_size(const Tensor& other) const { return sizes() == other.sizes(); }
  bool is_contiguous() const;
  bool is_contiguous(MemoryFormat format) const;
  MemoryFormat suggest_memory_format() const;

  ScalarType scalar_type() const;
  TypeMeta dtype() const { return TypeMeta(scalar_type()); }
  bool is_floating_point() const { return isFloatingType(scalar_type()); }
  bool is_signed() const { return scalar_type() != kBool && scalar_type() != kUInt8; }
  int64_t element_size() const { return static_cast<int64_t>(elementSize(scalar_type())); }
  int64_t itemsize() const { return element_size(); }
  size_t nbytes() const { return static_cast<size_t>(numel() * element_size()); }
  Device device() const;
  bool is_cpu() const { return device().is_cpu(); }
  bool is_cuda() const { return device().is_cuda(); }
  DeviceIndex get_device() const { return device().index(); }
  Layout layout() const { return kStrided; }
  bool is_sparse() const { return false; }
  bool is_complex() const { return false; }
  bool is_quantized() const { return false; }
  bool is_meta() const { return false; }
  bool is_mps() const { return false; }
  bool is_pinned() const { return false; }
  TensorOptions options() const {
    return TensorOptions(scalar_type()).device(device()).layout(kStrided);
  }
  std::string toString() const;  // As "CPUFloatType".
  void print() const;            // That and the sizes, to standard error.

  // ---- Reading. These block until the value is ready. They are always inlined, so that a flush
  // has the caller's line even without optimization.

  Scalar item() const;
  template <typename T>
  [[gnu::always_inline]] T item() const {
    return item().to<T>();
  }
  // A copy of all elements in row-major order, converted to T. Not in LibTorch.
  template <typename T>
  [[gnu::always_inline]] std::vector<T> to_vector() const {
    using Element = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
    std::vector<Element> values(static_cast<size_t>(numel()));
    read_into(values.data(), CppTypeToScalarType<T>::value);
    if constexpr (std::is_same_v<T, bool>) {
      return {values.begin(), values.end()};
    } else {
      return values;
    }
  }

  // These hand out the storage's address, so from then on every op that reads it copies it and
  // every write to it blocks. To only look at values, prefer item() and to_vector(). Only a tensor
  // on the CPU has them.
  void* data_ptr() const;
  template <typename T>
  [[gnu::always_inline]] T* data_ptr() const {
    return static_cast<T*>(checked_data_ptr(CppTypeToScalarType<T>::value, std::nullopt));
  }
  [[gnu::always_inline]] const void* const_data_ptr() const { return data_ptr(); }
  [[gnu::always_inline]] void* mutable_data_ptr() const { return data_ptr(); }
  template <typename T>
  [[gnu::always_inline]] const T* const_data_ptr() const {
    return data_ptr<T>();
  }
  template <typename T>
  [[gnu::always_inline]] T* mutable_data_ptr() const {
    return data_ptr<T>();
  }
  template <typename T>
  [[gnu::always_inline]] T* data() const {
    return data_ptr<T>();
  }
  template <typename T, size_t N>
  [[gnu::always_inline]] TensorAccessor<T, N> accessor() const& {
    return {static_cast<T*>(checked_data_ptr(CppTypeToScalarType<T>::value, N)), sizes().data(),
            strides().data()};
  }
  template <typename T, size_t N>
  TensorAccessor<T, N> accessor() && = delete;

  // ---- Copies and conversions. One to another device reads its source, so it blocks until that
  // is ready, even with `non_blocking`.

  Tensor to(TensorOptions options = {}, bool non_blocking = false, bool copy = false,
            std::optional<MemoryFormat> memory_format = {}) const;
  Tensor to(ScalarType dtype, bool non_blocking = false, bool copy = false,
            std::optional<MemoryFormat> memory_format = {}) const;
  Tensor to(TypeMeta dtype, bool non_blocking = false, bool copy = false) const {
    return to(dtype.toScalarType(), non_blocking, copy);
  }
  Tensor to(Device device, ScalarType dtype, bool non_blocking = false, bool copy = false,
            std::optional<MemoryFormat> memory_format = {}) const;
  Tensor to(const Tensor& other, bool non_blocking = false, bool copy = false,
            std::optional<MemoryFormat> memory_format = {}) const;
  Tensor toType(ScalarType dtype) const { return to(dtype); }
  Tensor type_as(const Tensor& other) const;
  Tensor cpu() const;
  Tensor cuda() const;
  // Only a clone: copies to a GPU go through pinned memory of the library's own.
  Tensor pin_memory() const;
  Tensor clone() const;
  Tensor clone(std::optional<MemoryFormat> memory_format) const;
  Tensor contiguous(MemoryFormat memory_format = MemoryFormat::Contiguous) const;
  Tensor& copy_(const Tensor& source, bool non_blocking = false) const;
  Tensor& fill_(const Scalar& value) const;
  Tensor& fill_(const Tensor& value) const;
  Tensor& zero_() const;

  // ---- Autograd

  bool requires_grad() const;
  Tensor& requires_grad_(bool requires_grad = true) const;
  Tensor& set_requires_grad(bool requires_grad) const;
  bool is_leaf() const;
  // Null for a leaf.
  std::shared_ptr<autograd::Node> grad_fn() const;
  // Makes backward passes fill in grad() although this is not a leaf.
  void retain_grad() const;
  bool retains_grad() const;
  // The number of writes to the storage.
  int64_t _version() const;
  const Tensor& grad() const;
  Tensor& mutable_grad() const;
  void backward(const Tensor& gradient = {}, std::optional<bool> retain_graph = std::nullopt,
                bool create_graph = false, std::optional<TensorList> inputs = std::nullopt) const;
  Tensor detach() const;
  Tensor& detach_() const;
  // As detach(), but a write through it is not counted, so no backward pass objects to it.
  Tensor data() const;
  Tensor variable_data() const { return data(); }
  // Makes every handle to this tensor view `data`'s storage. It stays the same leaf.
  void set_data(const Tensor& data) const;

  // `hook` sees this tensor's gradient during each backward pass, and may return a replacement.
  template <typename Hook>
  unsigned register_hook(Hook hook) const {
    if constexpr (std::is_void_v<std::invoke_result_t<Hook&, Tensor>>) {
      return add_hook([hook = std::move(hook)](const Tensor& gradient) mutable {
        hook(gradient);
        return Tensor();
      });
    } else {
      return add_hook(std::move(hook));
    }
  }
  void remove_hook(unsigned position) const;

  // ---- Ops, each documented with its free function in the header of the same name.

#include <tarry/methods/factories.inc>
#include <tarry/methods/gather.inc>
#include <tarry/methods/indexing.inc>
#include <tarry/methods/layers.inc>
#include <tarry/methods/pointwise.inc>
#include <tarry/methods/products.inc>
#include <tarry/methods/random.inc>
#include <tarry/methods/reductions.inc>
#include <tarry/methods/search.inc>
#include <tarry/methods/shape.inc>
#include <tarry/methods/sorting.inc>

 private:
  void read_into(void* destination, ScalarType dtype) const;
  void* checked_data_ptr(ScalarType dtype, std::optional<size_t> dims) const;
  unsigned add_hook(std::function<Tensor(const Tensor&)> hook) const;

  std::shared_ptr<core::TensorImpl> impl_;
};

inline int64_t numel(const Tensor& self) { return self.numel(); }
inline int64_t size(const Tensor& self, int64_t dim) { return self.size(dim); }
inline int64_t stride(const Tensor& self, int64_t dim) { return self.stride(dim); }
inline bool is_same_size(const Tensor& self, const Tensor& other) {
  return self.is_same_size(other);
}
inline bool is_floating_point(const Tensor& self) { return self.is_floating_point(); }
inline bool is_signed(const Tensor& self) { return self.is_signed(); }
inline bool is_complex(const Tensor& self) { return self.is_complex(); }

Tensor& fill_(const Tensor& self, const Scalar& value);
Tensor& fill_(const Tensor& self, const Tensor& value);
Tensor& zero_(const Tensor& self);

}  // namespace tarry
