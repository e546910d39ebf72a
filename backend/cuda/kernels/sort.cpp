// The passes of device/sort.cuh.
#include "backend/cuda/device/sort.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "backend/cuda/kernels/kernels.h"
#include "backend/cuda/kernels/program.h"

namespace tarry::backend::cuda {
namespace {

struct Order {
  std::string type;
  int64_t words_per_key;
  int64_t indexed_size = 0;
};

// `input` is dense, with its lines last. Returns the keys, as [lines, length, words].
Array add_sort(KernelBuilder& builder, Array input, const Order& order) {
  const int64_t length = input.sizes.back();
  const int64_t lines = input.numel() / length;
  const int64_t size = order.indexed_size;
  Array keys = builder.temporary(kInt64, {lines, length, order.words_per_key});
  const auto add_pass = [&](std::string_view name, int64_t run, int64_t threads) {
    const std::string call = fmt::format("{}<{}>(p)", name, order.type);
    const Function& function =
        Program{"sort", include("sort.cuh"), "Sort", call, kSortTile}.request(builder);
    const int64_t block = std::min<int64_t>(threads, kSortTile);
    builder.add([=, &function](const Launch& launch) {
      const Sort sort{launch.address(input),
                      launch.address(keys),
                      lines,
                      length,
                      run,
                      position_bits(length),
                      size,
                      launch.bad_index};
      launch.queue.run(function, divide_up(threads, block), block, &sort);
    });
  };
  int64_t run = std::min<int64_t>(int64_t{1} << position_bits(length), kSortTile);
  add_pass("sort_tiles", run, lines * divide_up(length, run) * run);
  if (run < length) input = builder.temporary(kInt64, keys.sizes);
  for (; run < length; run *= 2) {
    std::swap(input, keys);
    add_pass("merge_runs", run, lines * length);
  }
  return keys;
}

Array with_last(Array array, int64_t dim) {
  std::swap(array.sizes[dim], array.sizes.back());
  std::swap(array.strides[dim], array.strides.back());
  return array;
}

}  // namespace

int64_t position_bits(int64_t length) { return std::bit_width<uint64_t>(length - 1); }

Array add_index_sort(KernelBuilder& builder, const Array& lines, int64_t size) {
  return add_sort(builder, lines, {"ByIndex", 1, size});
}

void build_argsort(KernelBuilder& builder) {
  constexpr int64_t kWordsPerKey = 2;
  const int64_t dim = builder.node().attrs[0];
  const bool descending = builder.node().attrs[1] != 0;
  const Array x = with_last(builder.operand(0), dim);
  if (x.numel() == 0) return;

  const std::string order = fmt::format("ByValue<{}, {}>", ir::name_of(x.dtype), descending);
  Array positions = add_sort(builder, dense(builder, x), {order, kWordsPerKey});
  positions.sizes = x.sizes;
  positions.strides = ir::dense_strides(x.sizes);
  for (int64_t& stride : positions.strides) stride *= kWordsPerKey;
  add_copy(builder, with_last(builder.result(0), dim), positions);
}

}  // namespace tarry::backend::cuda
