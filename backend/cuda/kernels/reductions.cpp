// The kernels that work along an axis: reductions, fused or not, argmax, argmin and cumsum.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "backend/cuda/device/split.h"
#include "backend/cuda/kernels/body.h"
#include "backend/cuda/kernels/kernels.h"
#include "ir/fused_reduce.h"

namespace tarry::backend::cuda {
namespace {

// A dense array seen as [lines / inner, length, inner].
struct Axis {
  int64_t lines;
  int64_t length;
  int64_t inner;
};

// Reorders the dimensions of each tensor so that `dims` are neighbours, and returns the axis they
// make. They gather where the last of them is, which leaves the innermost dimension where it was.
Axis group_dims(std::vector<Array>& operands, IntArrayRef dims) {
  const DimVector sizes = std::ranges::find(operands, false, &Array::is_scalar)->sizes;
  const int64_t end = dims.empty() ? 0 : dims.back() + 1;
  DimVector order;
  Axis axis{1, 1, ir::numel(IntArrayRef(sizes).slice(end))};
  for (int64_t dim = 0; dim < std::ssize(sizes); ++dim) {
    const bool is_reduced = std::ranges::count(dims, dim) > 0;
    (is_reduced ? axis.length : axis.lines) *= sizes[dim];
    if (!is_reduced) order.push_back(dim);
    if (dim + 1 == end) order.append(dims);
  }
  for (Array& operand : operands) {
    const DimVector strides = operand.strides;
    for (size_t i = 0; i < strides.size(); ++i) {
      operand.sizes[i] = sizes[order[i]];
      operand.strides[i] = strides[order[i]];
    }
  }
  return axis;
}

// What a lane takes in one turn: neighbours along its line, or elements of neighbouring lines.
struct Turn {
  int along = 1;
  int across = 1;
};

// Why lines may be cut into pieces, which takes more launches.
enum class Cuts : uint8_t { kNone, kForSpeed, kForSpeedAndAccuracy };

// How to share out an axis. It must not depend on anything that fusing or a view could change.
class Division {
 public:
  Division(const Axis& axis, Turn turn, Cuts cuts, const Context& context) {
    const int64_t turns = divide_up(axis.length, turn.along);
    // The threads for each line that would fill the device, and that would keep its sums short.
    const int64_t for_speed =
        context.multiprocessors() * kThreadsPerMultiprocessor / divide_up(axis.lines, turn.across);
    const int64_t for_accuracy = cuts == Cuts::kForSpeedAndAccuracy ? turns / kMostTurns : 0;
    const int64_t wanted = std::max(for_speed, for_accuracy);

    int64_t lanes = power_below(turns / kFewestTurns);
    if (axis.inner == 1) {
      lanes =
          std::clamp<int64_t>(lanes, std::min(kPacksPerCacheLine, power_above(turns)), kSplitBlock);
    } else {
      const int64_t neighbours = std::min(turn.across > 1 ? kPacksPerCacheLine : kWarp,
                                          power_above(axis.inner / turn.across));
      lanes = std::min({lanes, kSplitBlock / neighbours, power_above(wanted)});
    }

    const int64_t turns_per_lane = divide_up(turns, lanes);
    const bool is_cut = cuts != Cuts::kNone && turns_per_lane > kTurnsWorthALaunch;
    const int64_t most_pieces = is_cut ? std::min(turns_per_lane / kFewestTurns, kMostPieces) : 1;
    const int64_t pieces = std::clamp<int64_t>(wanted / lanes, 1, most_pieces);
    const int64_t piece_length =
        std::max<int64_t>(1, divide_up(turns_per_lane, pieces)) * lanes * turn.along;
    const int64_t spacing = axis.inner == 1 ? 1 : kSplitBlock / lanes;
    split_ = {axis.lines, axis.length, axis.inner, piece_length, log2(lanes), log2(spacing)};
    pieces_ = std::max<int64_t>(1, divide_up(axis.length, piece_length));
  }

  int64_t pieces() const { return pieces_; }

  // For a kernel whose parameters start with the Split, and whose threads have `across` lines each.
  void run(const Launch& launch, const Function& function, int across, const Words& rest) const {
    Words parameters;
    parameters.add(split_);
    parameters.append(rest);
    const int64_t blocks = divide_up(split_.lines, (kSplitBlock >> split_.lane_bits) * across);
    launch.queue.run(function, dim3(blocks, pieces_), kSplitBlock, parameters.data());
  }

 private:
  static constexpr int64_t kWarp = 32;
  static constexpr int64_t kPacksPerCacheLine = 8;
  static constexpr int64_t kThreadsPerMultiprocessor = 2048;
  static constexpr int64_t kFewestTurns = 4;  // To make up for combining the lanes.
  static constexpr int64_t kTurnsWorthALaunch = 16;
  static constexpr int64_t kMostTurns = 32;  // Within a factor of two. A long running sum drifts.
  static constexpr int64_t kMostPieces = 65535;

  static int64_t power_above(int64_t count) { return std::bit_ceil<uint64_t>(count); }
  static int64_t power_below(int64_t count) { return std::bit_floor<uint64_t>(count | 1); }
  static int log2(int64_t power) { return std::countr_zero<uint64_t>(power); }

  Split split_ = {};
  int64_t pieces_ = 1;
};

const Function& request_reduction(KernelBuilder& builder, std::string_view reducer,
                                  const std::string& declarations, std::string_view body,
                                  bool is_rows) {
  return Program{is_rows ? "reduce_rows" : "reduce_columns", include("reduce.cuh") + declarations,
                 fmt::format("Reduction<{}, {}>", reducer, body),
                 is_rows ? "p.rows()" : "p.columns()", kSplitBlock}
      .request(builder);
}

void add_second_stage(KernelBuilder& builder, std::string_view reducer, const Array& partials) {
  const Array result = builder.result(0);
  const Division division({result.numel(), partials.sizes[1], 1}, {}, Cuts::kNone,
                          builder.context());
  const Function& function =
      request_reduction(builder, reducer, "", fmt::format("Partials<{}>", reducer), true);
  builder.add([=, &function](const Launch& launch) {
    Words parameters;
    parameters.add(launch.address(result), int64_t{true}, launch.address(partials));
    division.run(launch, function, 1, parameters);
  });
}

std::string reducer_of(const ir::OpDef& op, ScalarType dtype) {
  // Not static, since work may still be compiled while statics are being destroyed.
  const std::map<const ir::OpDef*, std::string_view> names = {
      {&ir::ops::sum, "Sum"}, {&ir::ops::prod, "Product"},  {&ir::ops::max, "Max"},
      {&ir::ops::min, "Min"}, {&ir::ops::argmax, "ArgMax"}, {&ir::ops::argmin, "ArgMin"}};
  return fmt::format("{}<{}>", names.at(&op), ir::name_of(dtype));
}

// Reduces the terms, of `dtype`, that `fusion` makes of the node's operands.
void add_reduction(KernelBuilder& builder, const ir::OpDef& op, IntArrayRef dims,
                   const ir::Fusion& fusion, ScalarType dtype) {
  constexpr int kMostAccumulators = 8;
  constexpr int64_t kWordsPerState = 2;  // At most: a value and its position.
  std::vector<Array> operands = operands_of(builder);
  const Axis axis = group_dims(operands, dims);
  if (axis.lines == 0) return;
  const int width = std::min(pack_width(dtype), kMostAccumulators);
  const bool is_rows = axis.inner == 1;
  const bool packs_fit = (is_rows ? axis.length : axis.inner) % width == 0 || axis.lines == 1;
  const Turn turn = is_rows ? Turn{.along = width} : Turn{.across = packs_fit ? width : 1};
  const Division division(axis, turn, Cuts::kForSpeedAndAccuracy, builder.context());
  const Array output =
      division.pieces() == 1
          ? builder.result(0)
          : builder.temporary(kInt64, {axis.lines, division.pieces(), kWordsPerState});

  Body body(fusion, operands, {}, width);
  const std::string reducer = reducer_of(op, dtype);
  const Function& function =
      request_reduction(builder, reducer, body.take_source(), "Body", is_rows);
  builder.add([=, &function, body = std::move(body)](const Launch& launch) {
    const bool is_packed = packs_fit && body.can_pack(launch);
    Words parameters;
    parameters.add(launch.address(output), int64_t{is_packed});
    body.add_members(launch, parameters);
    division.run(launch, function, is_packed ? turn.across : 1, parameters);
  });
  if (division.pieces() > 1) add_second_stage(builder, reducer, output);
}

void add_plain_reduction(KernelBuilder& builder) {
  const ir::Fusion identity{.instructions = {}, .results = {0}};
  add_reduction(builder, *builder.node().op, builder.node().attrs, identity,
                builder.operand(0).dtype);
}

// Both arrays are dense, and may be the same.
void add_scan(KernelBuilder& builder, const Axis& axis, const Array& x, const Array& y) {
  const ScalarType total = isFloatingType(x.dtype) ? kFloat64 : kInt64;
  const Function& function =
      Program{"scan", include("scan.cuh"),
              fmt::format("Scan<{}, {}>", ir::name_of(x.dtype), ir::name_of(total)), "p.run()",
              kSplitBlock}
          .request(builder);
  const Division division(axis, {.along = kScanRun}, Cuts::kForSpeed, builder.context());
  const bool is_cut = division.pieces() > 1;
  const Array totals = builder.temporary(total, {axis.lines, is_cut ? division.pieces() : 0});
  const auto add_pass = [&](bool is_final) {
    builder.add([=, &function](const Launch& launch) {
      Words parameters;
      parameters.add(launch.address(x), is_final ? launch.address(y) : nullptr,
                     launch.address(totals));
      division.run(launch, function, 1, parameters);
    });
  };
  if (is_cut) {
    add_pass(false);
    add_scan(builder, {axis.lines, division.pieces(), 1}, totals, totals);
  }
  add_pass(true);
}

}  // namespace

void build_reduction(KernelBuilder& builder) {
  const ir::Node& node = builder.node();
  if (!node.is(ir::ops::fused_reduce)) return add_plain_reduction(builder);
  add_reduction(builder, ir::reducer_in(node.attrs), ir::reduced_dims_in(node.attrs),
                ir::fusion_of(builder.graph(), node), builder.result(0).dtype);
}

void build_arg_extremum(KernelBuilder& builder) { add_plain_reduction(builder); }

void build_cumsum(KernelBuilder& builder) {
  std::vector<Array> operands = operands_of(builder);
  if (operands[0].numel() == 0) return;
  const Axis axis = group_dims(operands, builder.node().attrs);
  add_scan(builder, axis, dense(builder, operands[0]), builder.result(0));
}

}  // namespace tarry::backend::cuda
