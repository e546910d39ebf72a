// Unchecked element access to a tensor's memory. It must not outlive the tensor.
//
//   auto cells = matrix.accessor<float, 2>();
//   cells[0][1] = 5;
#pragma once

#include <tarry/array_ref.h>

namespace tarry {

template <typename T, size_t N>
class TensorAccessor {
  static_assert(N > 0, "read a 0-dim tensor with item() or data_ptr()");

 public:
  TensorAccessor(T* data, const int64_t* sizes, const int64_t* strides)
      : data_(data), sizes_(sizes), strides_(strides) {}

  T* data() const { return data_; }
  IntArrayRef sizes() const { return {sizes_, N}; }
  IntArrayRef strides() const { return {strides_, N}; }
  int64_t size(int64_t dim) const { return sizes_[dim]; }
  int64_t stride(int64_t dim) const { return strides_[dim]; }

  decltype(auto) operator[](int64_t index) const {
    T* first = data_ + index * strides_[0];
    if constexpr (N == 1) {
      return *first;
    } else {
      return TensorAccessor<T, N - 1>(first, sizes_ + 1, strides_ + 1);
    }
  }

 private:
  T* data_;
  const int64_t* sizes_;
  const int64_t* strides_;
};

}  // namespace tarry
