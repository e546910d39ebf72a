#include "backend/cuda/kernels/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace tarry::backend::cuda {
namespace {

// Lower ranks are padded to this, so that they share their code.
constexpr size_t kCommonRank = 4;

// Granlund and Montgomery, "Division by Invariant Integers using Multiplication" (1994),
// figure 4.1. The dividends have a bit to spare, so the device's sum cannot overflow.
void add_divisor(Words& words, uint64_t divisor, int bits) {
  __extension__ using Product = unsigned __int128;
  const uint64_t shift = std::bit_width(divisor - 1);
  const Product excess = (uint64_t{1} << shift) - divisor;
  words.add(divisor, static_cast<uint64_t>((excess << bits) / divisor + 1), shift);
}

}  // namespace

Layout::Layout(IntArrayRef sizes, const std::vector<DimVector>& strides) {
  for (size_t dim = sizes.size(); dim-- > 0;) {
    Dimension dimension{sizes[dim], {}};
    for (const DimVector& array : strides) dimension.strides.push_back(array[dim]);
    if (dimension.size > 1) add_outer(std::move(dimension));
  }
  dimensions_.resize(std::max(dimensions_.size(), kCommonRank), {1, DimVector(strides.size())});

  int64_t reach = ir::numel(sizes);
  for (const DimVector& array : strides) reach = std::max(reach, ir::extent(sizes, array));
  const int bits = reach < int64_t{1} << 31 ? 32 : 64;
  type_ = fmt::format("Layout<u{}, {}, {}>", bits, dimensions_.size(), strides.size());
  for (const Dimension& dimension : dimensions_) {
    add_divisor(words_, dimension.size, bits);
    for (const int64_t stride : dimension.strides) words_.add(stride);
  }
}

void Layout::add_outer(Dimension outer) {
  if (!dimensions_.empty()) {
    Dimension& inner = dimensions_.back();
    const auto continues = [&](int64_t stride, int64_t next) {
      return next == stride * inner.size;
    };
    if (std::ranges::equal(inner.strides, outer.strides, continues)) {
      inner.size *= outer.size;
      return;
    }
  }
  dimensions_.push_back(std::move(outer));
}

}  // namespace tarry::backend::cuda
