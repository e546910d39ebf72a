#include "core/record/overlap.h"

#include <algorithm>
#include <vector>

namespace tarry::core {
namespace {

int64_t end_of(const Array& array) { return array.offset + ir::extent(array.sizes, array.strides); }

// Calls `visit` with the position in the storage of each element.
template <typename Visit>
void for_each_position(const Array& array, size_t dim, int64_t position, const Visit& visit) {
  if (dim == array.sizes.size()) return visit(position);
  const int64_t count = array.strides[dim] == 0 ? 1 : array.sizes[dim];
  for (int64_t i = 0; i < count; ++i) {
    for_each_position(array, dim + 1, position + i * array.strides[dim], visit);
  }
}

}  // namespace

bool overlap(const Array& a, const Array& b) {
  if (a.storage != b.storage || a.numel() == 0 || b.numel() == 0) return false;
  if (end_of(a) <= b.offset || end_of(b) <= a.offset) return false;
  if (a.is_whole() || b.is_whole() || (a.is_contiguous() && b.is_contiguous())) return true;

  std::vector<bool> in_a(std::max(end_of(a), end_of(b)));
  for_each_position(a, 0, a.offset, [&](int64_t position) { in_a[position] = true; });
  bool shared = false;
  for_each_position(b, 0, b.offset, [&](int64_t position) { shared = shared || in_a[position]; });
  return shared;
}

}  // namespace tarry::core
