// Attention and its gradient. device/attention_tiles.cuh says how blocks share the work.
#include "backend/cuda/device/attention.h"

#include <fmt/core.h>

#include <bit>

#include "backend/cuda/kernels/templates.h"
#include "ir/fail.h"

namespace tarry::backend::cuda {
namespace {

enum Dim : uint8_t { kBatch, kPosition, kHead, kFeature };

// The arrays of one node. Only the gradient has those after the logsumexp.
struct Arrays {
  Array q, k, v, scale, out, logsumexp;
  std::optional<Array> d_out = {}, d_q = {}, d_k = {}, d_v = {}, means = {};
};

// Kernels move as many elements at a time as make 16 bytes once widened.
bool can_read_packs(const Launch& launch, const Array& array) {
  const int pack = pack_width(ir::wide(array.dtype));
  for (const Dim dim : {kBatch, kPosition, kHead}) {
    if (array.sizes[dim] > 1 && array.strides[dim] % pack != 0) return false;
  }
  const auto address = reinterpret_cast<uintptr_t>(launch.address(array));
  return array.strides[kFeature] == 1 && array.sizes[kFeature] % pack == 0 &&
         address % (pack * elementSize(array.dtype)) == 0;
}

attention::Problem problem_of(const Launch& launch, const Arrays& x, bool causal) {
  const auto heads = [&](const Array& array) {
    return attention::Heads{launch.address(array), array.strides[kBatch], array.strides[kPosition],
                            array.strides[kHead], array.strides[kFeature]};
  };
  const auto heads_if = [&](const std::optional<Array>& array) {
    return array ? heads(*array) : attention::Heads{};
  };
  return {.heads = x.q.sizes[kHead],
          .queries = x.q.sizes[kPosition],
          .keys = x.k.sizes[kPosition],
          .key_width = x.k.sizes[kFeature],
          .value_width = x.v.sizes[kFeature],
          .causal = causal,
          .packed = can_read_packs(launch, x.q) && can_read_packs(launch, x.k) &&
                    can_read_packs(launch, x.v) && (!x.d_out || can_read_packs(launch, *x.d_out)),
          .scale = launch.scalar(x.scale).toDouble(),
          .q = heads(x.q),
          .k = heads(x.k),
          .v = heads(x.v),
          .out = heads(x.out),
          .logsumexp = launch.address(x.logsumexp),
          .d_out = heads_if(x.d_out),
          .d_q = heads_if(x.d_q),
          .d_k = heads_if(x.d_k),
          .d_v = heads_if(x.d_v),
          .means = x.means ? launch.address(*x.means) : nullptr};
}

// Adds a kernel with `sums` results of up to `width` features, for each position of `rows`. Results
// too wide for a block's registers are cut into slices, each of which works the scores out again.
void add_pass(KernelBuilder& builder, std::string_view name, const Arrays& arrays,
              const Array& rows, int64_t width, int sums) {
  const auto chunk =
      static_cast<int64_t>(attention::kChunkBytes / elementSize(ir::wide(rows.dtype)));
  // Even with no features there are statistics to write.
  const int64_t all_chunks = std::max<int64_t>(1, divide_up(width, chunk));
  const auto chunks = static_cast<int>(
      std::min<uint64_t>(std::bit_ceil<uint64_t>(all_chunks), attention::kMaxChunks));
  const int64_t slices = divide_up(all_chunks, chunks);
  const int64_t tiles = divide_up(rows.sizes[kPosition], attention::kRows);
  const int64_t heads = rows.sizes[kBatch] * rows.sizes[kHead];
  if (heads == 0 || tiles == 0) return;
  if (tiles > INT_MAX || slices > UINT16_MAX) {
    fail(builder.node().op->name, "{} positions of {} features are too many for the GPU",
         rows.sizes[kPosition], width);
  }

  // Three blocks leave a thread 168 registers, and two 255. Each chunk of sums takes 16.
  const unsigned resident_blocks = sums * chunks <= 2 ? 3 : 2;
  const Function& function = instantiate(
      builder, {"attention.cuh", name, fmt::format("{}, {}", ir::name_of(rows.dtype), chunks),
                "Pass", attention::kThreads, resident_blocks});
  const bool causal = builder.node().attrs[0] != 0;
  builder.add([=, &function](const Launch& launch) {
    attention::Pass p = {problem_of(launch, arrays, causal), 0, static_cast<unsigned>(tiles)};
    for (const int64_t most = INT_MAX / tiles; p.first_head < heads; p.first_head += most) {
      const dim3 grid(std::min<int64_t>(most, heads - p.first_head) * tiles, slices);
      launch.queue.run(function, grid, attention::kThreads, &p);
    }
  });
}

}  // namespace

void build_attention(KernelBuilder& builder) {
  const Arrays x = {builder.operand(0), builder.operand(1), builder.operand(2),
                    builder.operand(3), builder.result(0),  builder.result(1)};
  add_pass(builder, "attention", x, x.q, x.v.sizes[kFeature], 1);
}

void build_attention_backward(KernelBuilder& builder) {
  const Array logsumexp = dense(builder, builder.operand(5));
  const Arrays x = {.q = builder.operand(0),
                    .k = builder.operand(1),
                    .v = builder.operand(2),
                    .scale = builder.operand(3),
                    .out = builder.operand(4),
                    .logsumexp = logsumexp,
                    .d_out = builder.operand(6),
                    .d_q = builder.result(0),
                    .d_k = builder.result(1),
                    .d_v = builder.result(2),
                    .means = builder.temporary(logsumexp.dtype, logsumexp.sizes)};
  const int64_t key_width = x.k.sizes[kFeature];
  add_pass(builder, "attention_d_q", x, x.q, key_width, 1);
  add_pass(builder, "attention_d_k_d_v", x, x.k, std::max(key_width, x.v.sizes[kFeature]), 2);
}

}  // namespace tarry::backend::cuda
