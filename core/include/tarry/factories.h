// New tensors. Unless the options say otherwise, reals have the default dtype, integers are i64,
// and they are on the default device.
//
//   tarry::Tensor w = tarry::zeros({2, 3}, tarry::requires_grad());
//   tarry::Tensor x = tarry::tensor({{1.5, -2.0}, {0.25, 4.0}});
#pragma once

#include <tarry/tensor.h>

namespace tarry {
namespace detail {

// The argument of tensor(): a number, a vector, or braces nested to any depth.
struct TensorData {
  TensorData() : sizes{0} {}
  template <typename T, std::enable_if_t<std::is_convertible_v<T, Scalar>, int> = 0>
  TensorData(T number) : dtype(dtype_for<T>()), values{Scalar(number)} {}
  template <typename T>
  TensorData(ArrayRef<T> numbers) : TensorData(numbers.vec()) {}
  template <typename T>
  TensorData(const std::vector<T>& numbers)
      : dtype(dtype_for<T>()),
        sizes{static_cast<int64_t>(numbers.size())},
        values(numbers.begin(), numbers.end()) {}
  TensorData(std::initializer_list<TensorData> rows);

  template <typename T>
  static ScalarType dtype_for() {
    constexpr ScalarType exact = scalar_type_of<T>().value_or(kInt64);
    if (exact == kFloat32 || exact == kFloat64) return get_default_dtype();
    return exact == kInt32 ? kInt64 : exact;
  }

  ScalarType dtype = get_default_dtype();
  std::vector<int64_t> sizes;
  std::vector<Scalar> values;
};

}  // namespace detail

Tensor tensor(const detail::TensorData& data, TensorOptions options = {});
Tensor scalar_tensor(const Scalar& value, TensorOptions options = {});

Tensor empty(IntArrayRef size, TensorOptions options = {}, std::optional<MemoryFormat> format = {});
Tensor empty_strided(IntArrayRef size, IntArrayRef stride, TensorOptions options = {});
Tensor zeros(IntArrayRef size, TensorOptions options = {});
Tensor ones(IntArrayRef size, TensorOptions options = {});
Tensor full(IntArrayRef size, const Scalar& value, TensorOptions options = {});

// These take from `self` its sizes and, by default, its order of dimensions in memory, its dtype
// and its device.
Tensor empty_like(const Tensor& self, TensorOptions options = {},
                  std::optional<MemoryFormat> format = {});
Tensor zeros_like(const Tensor& self, TensorOptions options = {},
                  std::optional<MemoryFormat> format = {});
Tensor ones_like(const Tensor& self, TensorOptions options = {},
                 std::optional<MemoryFormat> format = {});
Tensor full_like(const Tensor& self, const Scalar& value, TensorOptions options = {},
                 std::optional<MemoryFormat> format = {});

Tensor arange(const Scalar& end, TensorOptions options = {});
Tensor arange(const Scalar& start, const Scalar& end, TensorOptions options = {});
Tensor arange(const Scalar& start, const Scalar& end, const Scalar& step,
              TensorOptions options = {});
Tensor linspace(const Scalar& start, const Scalar& end, int64_t steps, TensorOptions options = {});
// `base` to the power of each of linspace's values.
Tensor logspace(const Scalar& start, const Scalar& end, int64_t steps, double base = 10,
                TensorOptions options = {});
// Unlike arange, it includes `end`, and is real by default.
Tensor range(const Scalar& start, const Scalar& end, TensorOptions options = {});
Tensor range(const Scalar& start, const Scalar& end, const Scalar& step,
             TensorOptions options = {});
Tensor eye(int64_t n, TensorOptions options = {});
Tensor eye(int64_t n, int64_t m, TensorOptions options = {});

// A periodic window, the default, is the symmetric one of the next length without its last value.
Tensor hann_window(int64_t length, TensorOptions options = {});
Tensor hann_window(int64_t length, bool periodic, TensorOptions options = {});
Tensor hamming_window(int64_t length, TensorOptions options = {});
Tensor hamming_window(int64_t length, bool periodic, TensorOptions options = {});
Tensor hamming_window(int64_t length, bool periodic, double alpha, TensorOptions options = {});
Tensor hamming_window(int64_t length, bool periodic, double alpha, double beta,
                      TensorOptions options = {});
Tensor blackman_window(int64_t length, TensorOptions options = {});
Tensor blackman_window(int64_t length, bool periodic, TensorOptions options = {});
Tensor bartlett_window(int64_t length, TensorOptions options = {});
Tensor bartlett_window(int64_t length, bool periodic, TensorOptions options = {});

// A tensor over the caller's memory, which must outlive it. An op sees the memory as it is at the
// call, and a write has landed when its call returns. It is on the CPU.
Tensor from_blob(void* data, IntArrayRef sizes, TensorOptions options = {});
Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides, TensorOptions options = {});
// `deleter` runs once the last view is gone.
Tensor from_blob(void* data, IntArrayRef sizes, std::function<void(void*)> deleter,
                 TensorOptions options = {});
Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides,
                 std::function<void(void*)> deleter, TensorOptions options = {});

Tensor clone(const Tensor& self);
Tensor detach(const Tensor& self);

}  // namespace tarry
