// A vector of plain values that allocates only beyond N of them, so that recording an op on an
// ordinary shape allocates nothing for it.
//
//   tarry::DimVector sizes(tensor.sizes());
//   sizes.push_back(1);
//   tensor.view(sizes);
#pragma once

#include <algorithm>
#include <type_traits>

#include <tarry/array_ref.h>

namespace tarry {

template <typename T, size_t N>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  SmallVector() = default;
  explicit SmallVector(size_t size, T value = T()) { resize(size, value); }
  explicit SmallVector(ArrayRef<T> items) { append(items); }
  SmallVector(std::initializer_list<T> items) { append(items); }
  template <typename Iterator, std::enable_if_t<!std::is_integral_v<Iterator>, int> = 0>
  SmallVector(Iterator first, Iterator last) {
    for (; first != last; ++first) push_back(*first);
  }
  SmallVector(const SmallVector& other) { append(other); }
  SmallVector(SmallVector&& other) noexcept { take(other); }
  ~SmallVector() { release(); }

  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) {
      clear();
      append(other);
    }
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this != &other) {
      release();
      take(other);
    }
    return *this;
  }

  operator ArrayRef<T>() const { return {data_, size_}; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  T& operator[](size_t i) { return data_[i]; }
  const T& operator[](size_t i) const { return data_[i]; }
  T& front() { return data_[0]; }
  const T& front() const { return data_[0]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }

  void clear() { size_ = 0; }
  void pop_back() { --size_; }
  void push_back(T value) {
    reserve(size_ + 1);
    data_[size_++] = value;
  }
  void emplace_back(T value) { push_back(value); }
  // `items` must not point into this vector.
  void append(ArrayRef<T> items) {
    reserve(size_ + items.size());
    for (const T& item : items) data_[size_++] = item;
  }
  void resize(size_t size, T value = T()) {
    reserve(size);
    while (size_ < size) data_[size_++] = value;
    size_ = static_cast<uint32_t>(size);
  }
  void insert(const T* position, T value) {
    const auto index = position - data_;
    push_back(value);
    std::rotate(begin() + index, end() - 1, end());
  }
  void erase(const T* position) {
    T* gap = data_ + (position - data_);
    std::rotate(gap, gap + 1, end());
    --size_;
  }
  void reserve(size_t capacity) {
    if (capacity > capacity_) grow(std::max<size_t>(capacity, 2 * size_t{capacity_}));
  }

  friend bool operator==(const SmallVector& a, const SmallVector& b) {
    return ArrayRef<T>(a).equals(b);
  }
  friend bool operator!=(const SmallVector& a, const SmallVector& b) { return !(a == b); }

 private:
  [[gnu::noinline]] void grow(size_t capacity) {
    T* bigger = new T[capacity];
    std::copy_n(data_, size_, bigger);
    release();
    data_ = bigger;
    capacity_ = static_cast<uint32_t>(capacity);
  }
  void release() {
    if (capacity_ > N) delete[] data_;
    data_ = inline_;
    capacity_ = N;
  }
  void take(SmallVector& other) {
    size_ = other.size_;
    if (other.capacity_ > N) {
      data_ = other.data_;
      capacity_ = other.capacity_;
      other.data_ = other.inline_;
      other.capacity_ = N;
    } else {
      for (size_t i = 0; i < size_ && i < N; ++i) inline_[i] = other.inline_[i];
    }
    other.size_ = 0;
  }

  T* data_ = inline_;
  uint32_t size_ = 0;
  uint32_t capacity_ = N;
  T inline_[N];
};

using DimVector = SmallVector<int64_t, 5>;

}  // namespace tarry
