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
#include <tarry/op_families.h>
#include <tarry/scalar.h>
#include <tarry/tensor_options.h>

namespace tarry {
namespace core {
struct TensorImpl;
}

namespace detail {

template <typename T>
constexpr std::optional<ScalarType> scalar_type_of() {
  for (const ScalarType type : kAllScalarTypes) {
    const auto matches = [](auto zero) { return std::is_same_v<decltype(zero), T>; };
    if (visit_scalar_type(type, matches)) return type;
  }
  return std::nullopt;
}

}  // namespace detail

class Tensor;
using TensorList = ArrayRef<Tensor>;

class Tensor {
 public:
  Tensor() = default;  // Undefined: any use but defined() throws.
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
  bool is_contiguous() const;

  ScalarType scalar_type() const;
  ScalarType dtype() const { return scalar_type(); }
  bool is_floating_point() const { return isFloatingType(scalar_type()); }
  int64_t element_size() const { return static_cast<int64_t>(elementSize(scalar_type())); }
  size_t nbytes() const { return static_cast<size_t>(numel() * element_size()); }
  Device device() const;
  bool is_cpu() const { return device().is_cpu(); }
  bool is_cuda() const { return device().is_cuda(); }
  TensorOptions options() const { return TensorOptions(scalar_type()).device(device()); }

  // ---- Reading. These block until the value is ready.

  Scalar item() const;
  template <typename T>
  T item() const {
    return item().to<T>();
  }
  // A copy of all elements in row-major order, converted to T. Not in LibTorch.
  template <typename T>
  std::vector<T> to_vector() const {
    using Element = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
    std::vector<Element> values(static_cast<size_t>(numel()));
    read_into(values.data(), type_of<T>());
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
  T* data_ptr() const {
    return static_cast<T*>(checked_data_ptr(type_of<T>(), std::nullopt));
  }
  template <typename T, size_t N>
  TensorAccessor<T, N> accessor() const& {
    return {static_cast<T*>(checked_data_ptr(type_of<T>(), N)), sizes().data(), strides().data()};
  }
  template <typename T, size_t N>
  TensorAccessor<T, N> accessor() && = delete;

  // ---- Copies and conversions. One to another device reads its source, so it blocks until that
  // is ready, even with `non_blocking`.

  Tensor to(TensorOptions options, bool non_blocking = false, bool copy = false) const;
  Tensor to(ScalarType dtype, bool non_blocking = false, bool copy = false) const;
  Tensor to(Device device, ScalarType dtype, bool non_blocking = false, bool copy = false) const;
  Tensor to(const Tensor& other, bool non_blocking = false, bool copy = false) const;
  Tensor type_as(const Tensor& other) const;
  Tensor cpu() const;
  Tensor cuda() const;
  Tensor clone() const;
  Tensor contiguous() const;
  Tensor& copy_(const Tensor& source, bool non_blocking = false) const;
  Tensor& fill_(const Scalar& value) const;
  Tensor& fill_(const Tensor& value) const;
  Tensor& zero_() const;

  // ---- tarry/factories.h, by default with this tensor's dtype and device

  Tensor new_empty(IntArrayRef size, TensorOptions options = {}) const;
  Tensor new_zeros(IntArrayRef size, TensorOptions options = {}) const;
  Tensor new_ones(IntArrayRef size, TensorOptions options = {}) const;
  Tensor new_full(IntArrayRef size, const Scalar& value, TensorOptions options = {}) const;

  // ---- Autograd

  bool requires_grad() const;
  Tensor& requires_grad_(bool requires_grad = true) const;
  Tensor& set_requires_grad(bool requires_grad) const;
  bool is_leaf() const;
  const Tensor& grad() const;
  Tensor& mutable_grad() const;
  void backward(const Tensor& gradient = {}, std::optional<bool> retain_graph = std::nullopt,
                bool create_graph = false, std::optional<TensorList> inputs = std::nullopt) const;
  Tensor detach() const;
  Tensor data() const { return detach(); }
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

  // ---- tarry/shape.h

  Tensor view(IntArrayRef size) const;
  Tensor view_as(const Tensor& other) const;
  Tensor reshape(IntArrayRef shape) const;
  Tensor reshape_as(const Tensor& other) const;
  Tensor flatten(int64_t start_dim = 0, int64_t end_dim = -1) const;
  Tensor unflatten(int64_t dim, IntArrayRef sizes) const;
  Tensor squeeze() const;
  Tensor squeeze(int64_t dim) const;
  Tensor squeeze(IntArrayRef dims) const;
  Tensor unsqueeze(int64_t dim) const;
  Tensor transpose(int64_t dim0, int64_t dim1) const;
  Tensor t() const;
  Tensor mT() const;
  Tensor permute(IntArrayRef dims) const;
  Tensor expand(IntArrayRef size) const;
  Tensor expand_as(const Tensor& other) const;
  Tensor narrow(int64_t dim, int64_t start, int64_t length) const;
  Tensor slice(int64_t dim = 0, std::optional<int64_t> start = std::nullopt,
               std::optional<int64_t> end = std::nullopt, int64_t step = 1) const;
  Tensor select(int64_t dim, int64_t index) const;
  Tensor operator[](int64_t index) const;
  Tensor operator[](const Tensor& index) const;  // Reads the 0-dim `index`.
  std::vector<Tensor> unbind(int64_t dim = 0) const;
  std::vector<Tensor> chunk(int64_t chunks, int64_t dim = 0) const;
  std::vector<Tensor> split(int64_t split_size, int64_t dim = 0) const;
  std::vector<Tensor> split(IntArrayRef split_sizes, int64_t dim = 0) const;
  std::vector<Tensor> split_with_sizes(IntArrayRef split_sizes, int64_t dim = 0) const;
  Tensor repeat(IntArrayRef repeats) const;

  // ---- tarry/pointwise.h

#define TARRY_PREDICATE(name) Tensor name() const;
#define TARRY_UNARY(name) \
  Tensor name() const;    \
  Tensor& name##_() const;
#define TARRY_BINARY(name)                    \
  Tensor name(const Tensor& other) const;     \
  Tensor name(const Scalar& other) const;     \
  Tensor& name##_(const Tensor& other) const; \
  Tensor& name##_(const Scalar& other) const;
#define TARRY_OPERATOR(name, symbol, assigning)    \
  Tensor& operator assigning(const Tensor& other); \
  Tensor& operator assigning(const Scalar& other);
  TARRY_PREDICATE_OPS(TARRY_PREDICATE)
  TARRY_UNARY_OPS(TARRY_UNARY)
  TARRY_BINARY_OPS(TARRY_BINARY)
  TARRY_ARITHMETIC_OPERATORS(TARRY_OPERATOR)
#undef TARRY_PREDICATE
#undef TARRY_UNARY
#undef TARRY_BINARY
#undef TARRY_OPERATOR

  Tensor operator-() const;
  Tensor operator~() const;
  Tensor add(const Tensor& other, const Scalar& alpha) const;
  Tensor add(const Scalar& other, const Scalar& alpha) const;
  Tensor& add_(const Tensor& other, const Scalar& alpha) const;
  Tensor& add_(const Scalar& other, const Scalar& alpha) const;
  Tensor sub(const Tensor& other, const Scalar& alpha) const;
  Tensor sub(const Scalar& other, const Scalar& alpha) const;
  Tensor& sub_(const Tensor& other, const Scalar& alpha) const;
  Tensor& sub_(const Scalar& other, const Scalar& alpha) const;
  Tensor div(const Tensor& other, std::optional<std::string_view> rounding_mode) const;
  Tensor div(const Scalar& other, std::optional<std::string_view> rounding_mode) const;
  Tensor& div_(const Tensor& other, std::optional<std::string_view> rounding_mode) const;
  Tensor& div_(const Scalar& other, std::optional<std::string_view> rounding_mode) const;
  Tensor clamp(const std::optional<Scalar>& min, const std::optional<Scalar>& max = {}) const;
  Tensor& clamp_(const std::optional<Scalar>& min, const std::optional<Scalar>& max = {}) const;
  Tensor clamp(const std::optional<Tensor>& min, const std::optional<Tensor>& max = {}) const;
  Tensor& clamp_(const std::optional<Tensor>& min, const std::optional<Tensor>& max = {}) const;
  Tensor where(const Tensor& condition, const Tensor& other) const;
  Tensor where(const Tensor& condition, const Scalar& other) const;
  Tensor masked_fill(const Tensor& mask, const Scalar& value) const;
  Tensor masked_fill(const Tensor& mask, const Tensor& value) const;
  Tensor& masked_fill_(const Tensor& mask, const Scalar& value) const;
  Tensor& masked_fill_(const Tensor& mask, const Tensor& value) const;
  Tensor lerp(const Tensor& end, const Scalar& weight) const;
  Tensor lerp(const Tensor& end, const Tensor& weight) const;
  Tensor& lerp_(const Tensor& end, const Scalar& weight) const;
  Tensor& lerp_(const Tensor& end, const Tensor& weight) const;
  Tensor addcmul(const Tensor& a, const Tensor& b, const Scalar& value = 1) const;
  Tensor& addcmul_(const Tensor& a, const Tensor& b, const Scalar& value = 1) const;
  Tensor addcdiv(const Tensor& a, const Tensor& b, const Scalar& value = 1) const;
  Tensor& addcdiv_(const Tensor& a, const Tensor& b, const Scalar& value = 1) const;
  Tensor tril(int64_t diagonal = 0) const;
  Tensor& tril_(int64_t diagonal = 0) const;
  Tensor triu(int64_t diagonal = 0) const;
  Tensor& triu_(int64_t diagonal = 0) const;

  // ---- tarry/reductions.h

  Tensor sum(std::optional<ScalarType> dtype = {}) const;
  Tensor sum(IntArrayRef dims, bool keepdim = false, std::optional<ScalarType> dtype = {}) const;
  Tensor mean(std::optional<ScalarType> dtype = {}) const;
  Tensor mean(IntArrayRef dims, bool keepdim = false, std::optional<ScalarType> dtype = {}) const;
  Tensor prod(std::optional<ScalarType> dtype = {}) const;
  Tensor prod(int64_t dim, bool keepdim = false, std::optional<ScalarType> dtype = {}) const;
  Tensor max() const;
  Tensor max(const Tensor& other) const;
  std::tuple<Tensor, Tensor> max(int64_t dim, bool keepdim = false) const;
  Tensor min() const;
  Tensor min(const Tensor& other) const;
  std::tuple<Tensor, Tensor> min(int64_t dim, bool keepdim = false) const;
  Tensor amax(IntArrayRef dims = {}, bool keepdim = false) const;
  Tensor amin(IntArrayRef dims = {}, bool keepdim = false) const;
  Tensor argmax(std::optional<int64_t> dim = {}, bool keepdim = false) const;
  Tensor argmin(std::optional<int64_t> dim = {}, bool keepdim = false) const;
  Tensor var(bool unbiased = true) const;
  Tensor var(int dim) const;
  Tensor var(IntArrayRef dims, bool unbiased = true, bool keepdim = false) const;
  Tensor std(bool unbiased = true) const;
  Tensor std(int dim) const;
  Tensor std(IntArrayRef dims, bool unbiased = true, bool keepdim = false) const;
  Tensor norm(const Scalar& p = 2) const;
  Tensor norm(const std::optional<Scalar>& p, IntArrayRef dims, bool keepdim = false) const;
  Tensor all() const;
  Tensor all(int64_t dim, bool keepdim = false) const;
  Tensor any() const;
  Tensor any(int64_t dim, bool keepdim = false) const;
  Tensor cumsum(int64_t dim, std::optional<ScalarType> dtype = {}) const;
  bool equal(const Tensor& other) const;
  bool allclose(const Tensor& other, double rtol = 1e-5, double atol = 1e-8,
                bool equal_nan = false) const;

  // ---- tarry/products.h

  Tensor mm(const Tensor& other) const;
  Tensor bmm(const Tensor& other) const;
  Tensor matmul(const Tensor& other) const;
  Tensor addmm(const Tensor& a, const Tensor& b) const;
  Tensor addmm(const Tensor& a, const Tensor& b, const Scalar& beta, const Scalar& alpha = 1) const;

  // ---- tarry/gather.h

  Tensor gather(int64_t dim, const Tensor& index) const;
  Tensor index_select(int64_t dim, const Tensor& index) const;
  Tensor scatter(int64_t dim, const Tensor& index, const Tensor& source) const;
  Tensor scatter(int64_t dim, const Tensor& index, const Scalar& value) const;
  Tensor& scatter_(int64_t dim, const Tensor& index, const Tensor& source) const;
  Tensor& scatter_(int64_t dim, const Tensor& index, const Scalar& value) const;
  Tensor scatter_add(int64_t dim, const Tensor& index, const Tensor& source) const;
  Tensor& scatter_add_(int64_t dim, const Tensor& index, const Tensor& source) const;

  // ---- tarry/layers.h

  Tensor softmax(int64_t dim, std::optional<ScalarType> dtype = {}) const;
  Tensor log_softmax(int64_t dim, std::optional<ScalarType> dtype = {}) const;

  // ---- tarry/random.h

  Tensor& uniform_(double from = 0, double to = 1) const;
  Tensor& normal_(double mean = 0, double std = 1) const;
  Tensor bernoulli() const;
  Tensor& bernoulli_(double p = 0.5) const;
  Tensor multinomial(int64_t num_samples, bool replacement = false) const;

 private:
  template <typename T>
  static constexpr ScalarType type_of() {
    constexpr std::optional<ScalarType> type = detail::scalar_type_of<std::remove_cv_t<T>>();
    static_assert(type.has_value(), "tensors do not hold this type");
    return *type;
  }

  void read_into(void* destination, ScalarType dtype) const;
  void* checked_data_ptr(ScalarType dtype, std::optional<size_t> dims) const;
  unsigned add_hook(std::function<Tensor(const Tensor&)> hook) const;

  std::shared_ptr<core::TensorImpl> impl_;
};

}  // namespace tarry
