#include "core/sharding/box.h"

#include <fmt/core.h>
#include <tarry/error.h>

#include <algorithm>

namespace tarry::core {
namespace {

bool lies_within(const Box& box, IntArrayRef sizes) {
  if (box.offsets.size() != sizes.size() || box.sizes.size() != sizes.size()) return false;
  for (size_t dim = 0; dim < sizes.size(); ++dim) {
    const int64_t offset = box.offsets[dim];
    if (offset < 0 || box.sizes[dim] < 0 || box.sizes[dim] > sizes[dim] - offset) return false;
  }
  return true;
}

// The dimension in which the boxes are thinnest for its size, so that few meet along it.
size_t finest_dim(IntArrayRef sizes, ArrayRef<Box> boxes) {
  std::vector<double> depth(sizes.size());
  for (const Box& box : boxes) {
    for (size_t dim = 0; dim < sizes.size(); ++dim) {
      depth[dim] += static_cast<double>(box.sizes[dim]) / std::max<int64_t>(sizes[dim], 1);
    }
  }
  return std::ranges::min_element(depth) - depth.begin();
}

std::optional<std::pair<size_t, size_t>> find_overlap(IntArrayRef sizes, ArrayRef<Box> boxes) {
  std::vector<size_t> order;
  for (size_t i = 0; i < boxes.size(); ++i) {
    if (boxes[i].numel() > 0) order.push_back(i);
  }
  if (order.size() < 2) return std::nullopt;
  if (sizes.empty()) return std::pair(order[0], order[1]);
  const size_t dim = finest_dim(sizes, boxes);
  std::ranges::stable_sort(order, {}, [&](size_t i) { return boxes[i].offsets[dim]; });
  for (auto a = order.begin(); a != order.end(); ++a) {
    const int64_t end = boxes[*a].offsets[dim] + boxes[*a].sizes[dim];
    for (auto b = a + 1; b != order.end() && boxes[*b].offsets[dim] < end; ++b) {
      if (intersection(boxes[*a], boxes[*b]).numel() > 0) return std::pair(*a, *b);
    }
  }
  return std::nullopt;
}

}  // namespace

Box intersection(const Box& a, const Box& b) {
  Box both = a;
  for (size_t dim = 0; dim < a.sizes.size(); ++dim) {
    const int64_t end = std::min(a.offsets[dim] + a.sizes[dim], b.offsets[dim] + b.sizes[dim]);
    both.offsets[dim] = std::max(a.offsets[dim], b.offsets[dim]);
    both.sizes[dim] = std::max<int64_t>(end - both.offsets[dim], 0);
  }
  return both;
}

Array cut(Array array, const Box& held, const Box& part) {
  array.sizes = part.sizes;
  if (part.numel() == 0) return array;  // Its offsets could lie beyond the storage.
  for (size_t dim = 0; dim < part.sizes.size(); ++dim) {
    array.offset += (part.offsets[dim] - held.offsets[dim]) * array.strides[dim];
  }
  return array;
}

void check_cover(IntArrayRef sizes, ArrayRef<Box> boxes,
                 const std::function<std::string(size_t)>& name_of) {
  const auto describe = [&](size_t i) {
    return fmt::format("{}, of sizes {} at {}", name_of(i), ir::to_string(boxes[i].sizes),
                       ir::to_string(boxes[i].offsets));
  };
  for (size_t i = 0; i < boxes.size(); ++i) {
    if (lies_within(boxes[i], sizes)) continue;
    throw Error(fmt::format("{}, does not lie within {}", describe(i), ir::to_string(sizes)));
  }
  if (const auto pair = find_overlap(sizes, boxes)) {
    throw Error(fmt::format("{}, overlaps {}", describe(pair->first), describe(pair->second)));
  }
  int64_t covered = 0;
  for (const Box& box : boxes) covered += box.numel();
  if (covered == ir::numel(sizes)) return;
  throw Error(fmt::format("the shards leave a gap: they hold {} of the {} elements of {}", covered,
                          ir::numel(sizes), ir::to_string(sizes)));
}

}  // namespace tarry::core
