// Row-major iteration over strided arrays.
#pragma once

#include <array>
#include <cstring>

#include <tarry/small_vector.h>

namespace tarry::backend::cpu {

// Walks N arrays of one shape together, in runs along the innermost dimension. Dimensions that all
// of them cross evenly are merged first, so dense arrays are a single run.
template <size_t N>
class Walk {
 public:
  using Offsets = std::array<int64_t, N>;  // In elements.

  Walk(IntArrayRef sizes, const std::array<IntArrayRef, N>& strides) {
    for (size_t i = sizes.size(); i-- > 0;) {
      Dim dim = {sizes[i], {}};
      for (size_t array = 0; array < N; ++array) dim.strides[array] = strides[array][i];
      add_outer(dim);
    }
    while (dims_.size() < 2) dims_.push_back({1, {}});
  }

  int64_t count() const { return count_; }
  int64_t run_length() const { return dims_[0].size; }
  // The distance between neighbours in a run.
  int64_t step(size_t array) const { return dims_[0].strides[array]; }

  Offsets offsets(int64_t index) const {
    Offsets offsets = {};
    for (size_t i = 0; index > 0; index /= dims_[i++].size) {
      advance(offsets, dims_[i], index % dims_[i].size);
    }
    return offsets;
  }

  // Calls visit(index, offsets, length) for the runs that make up elements [begin, end).
  template <typename Visit>
  void for_runs(int64_t begin, int64_t end, const Visit& visit) const {
    const Dim inner = dims_[0];
    const Dim outer = dims_[1];
    while (begin < end) {
      // Dividing is slow, so it is done once for a whole plane of runs.
      Offsets at = offsets(begin);
      int64_t column = begin % inner.size;
      for (int64_t row = begin / inner.size % outer.size; row < outer.size && begin < end; ++row) {
        const int64_t length = std::min(inner.size - column, end - begin);
        visit(begin, at, length);
        begin += length;
        advance(at, inner, -column);
        advance(at, outer, 1);
        column = 0;
      }
    }
  }

 private:
  struct Dim {
    int64_t size;
    Offsets strides;
  };

  static void advance(Offsets& offsets, const Dim& dim, int64_t steps) {
    for (size_t array = 0; array < N; ++array) offsets[array] += steps * dim.strides[array];
  }

  void add_outer(const Dim& dim) {
    count_ *= dim.size;
    if (dim.size == 1) return;
    Offsets past_inner = {};
    if (!dims_.empty()) advance(past_inner, dims_.back(), dims_.back().size);
    if (!dims_.empty() && past_inner == dim.strides) {
      dims_.back().size *= dim.size;
    } else {
      dims_.push_back(dim);
    }
  }

  SmallVector<Dim, 3> dims_;  // Innermost first.
  int64_t count_ = 1;
};

// Calls `visitor` with a zero of the unsigned type that has `bytes` bytes.
template <typename Visitor>
decltype(auto) visit_width(size_t bytes, const Visitor& visitor) {
  switch (bytes) {
    case 1: return visitor(uint8_t{});
    case 2: return visitor(uint16_t{});
    case 4: return visitor(uint32_t{});
    default: return visitor(uint64_t{});
  }
}

template <typename T>
void copy_run(T* to, int64_t to_step, const T* from, int64_t from_step, int64_t length) {
  if (to_step == 1 && from_step == 1) {
    std::memcpy(to, from, length * sizeof(T));
  } else if (to_step == 1 && from_step == 0) {
    std::fill_n(to, length, T{*from});
  } else {
    for (int64_t i = 0; i < length; ++i) to[i * to_step] = from[i * from_step];
  }
}

}  // namespace tarry::backend::cpu
