// The kernels that move elements about: update, take, put and put_add.
#include <fmt/core.h>

#include <bit>

#include "backend/cuda/kernels/kernels.h"
#include "backend/cuda/kernels/layout.h"
#include "backend/self_overlap.h"
#include "ir/fail.h"

namespace tarry::backend::cuda {
namespace {

DimVector without(DimVector strides, int64_t dim) {
  strides[dim] = 0;
  return strides;
}

// Dtypes of one size share the code that only moves them.
std::string_view stand_in_for(ScalarType dtype) {
  constexpr std::string_view kNames[] = {"u8", "f16", "u32", "u64"};
  return kNames[std::countr_zero(elementSize(dtype))];
}

// The keys of ByIndex in device/sort.cuh.
struct SortedIndex {
  Array keys;  // [lines, length]
  int64_t position_bits;
  DimVector line_strides;  // Lead from an element of the index to the first key of its line.
};

// The index with `dim` last, and only once where it is broadcast, as it is for whole rows.
Array distinct_lines(const Array& index, int64_t dim) {
  Array lines = index;
  for (size_t i = 0; i < lines.sizes.size(); ++i) {
    if (lines.strides[i] == 0) lines.sizes[i] = 1;
  }
  lines.sizes[dim] = 1;
  lines.sizes.push_back(index.sizes[dim]);
  lines.strides.push_back(index.strides[dim]);
  return lines;
}

// It also checks the indices.
SortedIndex add_sort(KernelBuilder& builder, const Array& index, int64_t dim, int64_t size) {
  const Array input = dense(builder, distinct_lines(index, dim));
  const int64_t length = index.sizes[dim];
  const int64_t bits = position_bits(length);
  if (bits + std::bit_width<uint64_t>(size) > 64) {
    fail(builder.node().op->name, "{} indices into a size of {} are too many for the GPU", length,
         size);
  }
  DimVector line_strides(index.sizes.size());
  for (size_t i = 0; i < line_strides.size(); ++i) {
    if (input.sizes[i] > 1) line_strides[i] = input.strides[i];
  }
  return {add_index_sort(builder, input, size), bits, line_strides};
}

void add_put(KernelBuilder& builder, const Array& base, const Array& index, const Array& source,
             int64_t dim, bool adds) {
  if (index.numel() == 0) return;
  const SortedIndex sorted = add_sort(builder, index, dim, base.sizes[dim]);
  if (base.numel() == 0) return;

  DimVector rank_strides(index.sizes.size());
  rank_strides[dim] = 1;
  const Layout layout(index.sizes, {sorted.line_strides, rank_strides, without(base.strides, dim),
                                    without(source.strides, dim)});
  const std::string body =
      fmt::format("Put<{}, {}, {}>", adds ? ir::name_of(base.dtype) : stand_in_for(base.dtype),
                  adds, layout.type());
  const Function& function =
      MapProgram{"put", include("indexing.cuh"), body, /*spends_registers=*/adds}.request(builder);
  const int width = pack_width(base.dtype);
  const bool rows_share_keys = layout.step(0) == 0 && layout.step(1) == 0;
  const MapShape shape(index.numel(), width, rows_share_keys && layout.row_length() % width == 0);
  builder.add([=, &function](const Launch& launch) {
    Words parameters = shape.head();
    parameters.append(layout.words());
    parameters.add(launch.address(sorted.keys), launch.address(base), launch.address(source),
                   index.sizes[dim], sorted.position_bits, base.strides[dim], source.strides[dim]);
    shape.run(launch, function, parameters);
  });
}

void add_put(KernelBuilder& builder, bool adds) {
  add_put(builder, builder.result(0), builder.operand(1), builder.operand(2),
          builder.node().attrs[0], adds);
}

Array flat(Array array, int64_t count) {
  array.sizes = {count};
  array.strides = {1};
  return array;
}

}  // namespace

void build_update(KernelBuilder& builder) {
  const Array base = builder.operand(0);
  const Array source = builder.operand(1);
  if (base.numel() == 0) return;
  if (!may_overlap(base.sizes, base.strides)) return add_copy(builder, base, source);

  // The last write to an element must win, which is what a put to the view's offsets does.
  const int64_t extent = ir::extent(base.sizes, base.strides);
  Array offsets = builder.temporary(kInt64, extent);
  add_positions(builder, offsets);
  offsets.sizes = base.sizes;
  offsets.strides = base.strides;
  const Array index = flat(dense(builder, offsets), base.numel());
  add_put(builder, flat(base, extent), index, flat(dense(builder, source), base.numel()), 0, false);
}

void build_take(KernelBuilder& builder) {
  const int64_t dim = builder.node().attrs[0];
  const Array x = builder.operand(0);
  const Array index = builder.operand(1);
  const Array result = builder.result(0);
  if (result.numel() == 0) return;

  const Layout layout(index.sizes, {index.strides, without(x.strides, dim)});
  const std::string body = fmt::format("Take<{}, {}>", stand_in_for(x.dtype), layout.type());
  const Function& function = MapProgram{"take", include("indexing.cuh"), body}.request(builder);
  const int width = pack_width(x.dtype);
  const bool rows_share_index = layout.step(0) == 0;
  const MapShape shape(result.numel(), width, rows_share_index && layout.row_length() % width == 0);
  builder.add([=, &function](const Launch& launch) {
    Words parameters = shape.head();
    parameters.append(layout.words());
    parameters.add(launch.address(index), launch.address(x), launch.address(result), x.sizes[dim],
                   x.strides[dim], launch.bad_index);
    shape.run(launch, function, parameters);
  });
}

void build_put(KernelBuilder& builder) { add_put(builder, false); }
void build_put_add(KernelBuilder& builder) { add_put(builder, true); }

}  // namespace tarry::backend::cuda
