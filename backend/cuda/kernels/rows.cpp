// The row-wise ops. device/rows.cuh says how threads share a row.
#include "backend/cuda/device/rows.h"

#include <fmt/core.h>

#include "backend/cuda/kernels/templates.h"

namespace tarry::backend::cuda {
namespace {

// An operand as the kernels read it. It is copied only if its strides do not fit a rows::Input.
class RowOperand {
 public:
  // Its first `outer` dimensions count the rows.
  RowOperand(KernelBuilder& builder, size_t index, size_t outer) : array_(builder.operand(index)) {
    const bool has_dense_rows =
        outer == array_.sizes.size() || array_.sizes.back() <= 1 || array_.strides.back() == 1;
    const auto stride = [&] {
      return merged_stride(IntArrayRef(array_.sizes).slice(0, outer), array_.strides);
    };
    if (!has_dense_rows || !stride()) array_ = dense(builder, array_);
    stride_ = stride().value_or(0);
  }

  rows::Input operator()(const Launch& launch) const { return {launch.address(array_), stride_}; }

 private:
  Array array_;
  int64_t stride_ = 0;
};

// How the rows of operand 0 are dealt to threads.
class Teams {
 public:
  explicit Teams(KernelBuilder& builder) : builder_(builder), x_(builder.operand(0)) {
    constexpr int kWarp = 32;
    constexpr int kWarpsOfShortRows = 4;
    const int share = x_.dtype == kFloat64 ? rows::kShare<8> : rows::kShare<4>;
    const int64_t warps =
        std::clamp<int64_t>(divide_up(shape().length, share * kWarp), 1, rows::kMaxThreads / kWarp);
    block_ = dim3(warps * kWarp, warps == 1 ? kWarpsOfShortRows : 1);
    blocks_ = divide_up(shape().rows, block_.y);
  }

  rows::Shape shape() const {
    return {ir::numel(IntArrayRef(x_.sizes).slice(0, outer())), x_.sizes.back()};
  }
  // One with a row, or an element, for each row of operand 0.
  RowOperand by_row(size_t index) const { return {builder_, index, outer()}; }
  RowOperand one_row(size_t index) const { return {builder_, index, 0}; }

  // Makes teams take several rows each, if need be. Returns how many have any.
  int64_t limit_threads(int64_t threads) {
    blocks_ = std::min(blocks_, divide_up(threads, int64_t{block_.x} * block_.y));
    return std::min<int64_t>(shape().rows, blocks_ * block_.y);
  }

  // Adds the launch of name<dtype, pack size, options...>, with what `parameters` makes of a
  // Launch.
  template <typename Parameters>
  void add(std::string_view header, std::string_view name, std::string_view type,
           const Parameters& parameters, std::string_view options = "") const {
    if (blocks_ == 0) return;
    // Rows of any other length cannot all be aligned, and single elements at least coalesce.
    const int64_t full_pack = pack_width(x_.dtype);
    const int64_t pack = shape().length % full_pack == 0 ? full_pack : 1;
    const std::string arguments = fmt::format("{}, {}{}", ir::name_of(x_.dtype), pack, options);
    const Function& function =
        instantiate(builder_, {header, name, arguments, type, rows::kMaxThreads});
    builder_.add(
        [&function, parameters, grid = grid_for(blocks_), block = block_](const Launch& launch) {
          const auto values = parameters(launch);
          launch.queue.run(function, grid, block, &values);
        });
  }

 private:
  size_t outer() const { return x_.sizes.size() - 1; }

  KernelBuilder& builder_;
  Array x_;
  dim3 block_;
  int64_t blocks_ = 0;
};

// The operands that cross_entropy and its gradient begin with.
auto classification(KernelBuilder& builder, const Teams& teams) {
  return [shape = teams.shape(), logits = teams.by_row(0), targets = teams.by_row(1),
          ignored = builder.operand(2)](const Launch& launch) {
    return rows::Classification{shape, logits(launch), targets(launch),
                                launch.scalar(ignored).toLong(), launch.bad_index};
  };
}

}  // namespace

void build_softmax(KernelBuilder& builder) {
  const Array y = builder.result(0);
  if (y.numel() == 0) return;
  const Teams teams(builder);
  const rows::Shape shape = teams.shape();
  const RowOperand x = teams.by_row(0);
  const auto parameters = [=](const Launch& launch) {
    return rows::Softmax{shape, x(launch), launch.address(y)};
  };
  const bool logarithm = builder.node().is(ir::ops::log_softmax);
  teams.add("softmax.cuh", "softmax", "Softmax", parameters, logarithm ? ", true" : ", false");
}

void build_cross_entropy(KernelBuilder& builder) {
  const Teams teams(builder);
  const auto in = classification(builder, teams);
  const Array loss = builder.result(0);
  const Array logsumexp = builder.result(1);
  teams.add("softmax.cuh", "cross_entropy", "CrossEntropy", [=](const Launch& launch) {
    return rows::CrossEntropy{in(launch), launch.address(loss), launch.address(logsumexp)};
  });
}

void build_cross_entropy_backward(KernelBuilder& builder) {
  const Teams teams(builder);
  const auto in = classification(builder, teams);
  const RowOperand logsumexp = teams.by_row(3);
  const RowOperand d_loss = teams.by_row(4);
  const Array d_logits = builder.result(0);
  const auto parameters = [=](const Launch& launch) {
    return rows::CrossEntropyBackward{in(launch), logsumexp(launch), d_loss(launch),
                                      launch.address(d_logits)};
  };
  teams.add("softmax.cuh", "cross_entropy_backward", "CrossEntropyBackward", parameters);
}

void build_layer_norm(KernelBuilder& builder) {
  const Teams teams(builder);
  const rows::Shape shape = teams.shape();
  const RowOperand x = teams.by_row(0);
  const RowOperand weight = teams.one_row(1);
  const RowOperand bias = teams.one_row(2);
  const Array epsilon = builder.operand(3);
  const Array y = builder.result(0);
  const Array mean = builder.result(1);
  const Array rstd = builder.result(2);
  teams.add("layer_norm.cuh", "layer_norm", "LayerNorm", [=](const Launch& launch) {
    return rows::LayerNorm{shape,
                           x(launch),
                           weight(launch),
                           bias(launch),
                           launch.scalar(epsilon).toDouble(),
                           launch.address(y),
                           launch.address(mean),
                           launch.address(rstd)};
  });
}

void build_layer_norm_backward(KernelBuilder& builder) {
  // About as many as an H100 holds of this kernel. More would only add partial sums, and a number
  // that followed the device would make the results do so too.
  constexpr int64_t kThreads = 65536;
  Teams teams(builder);
  const rows::Shape shape = teams.shape();
  if (shape.length == 0) return;
  const int64_t team_count = teams.limit_threads(kThreads);
  const RowOperand x = teams.by_row(0);
  const RowOperand weight = teams.one_row(1);
  const RowOperand mean = teams.by_row(2);
  const RowOperand rstd = teams.by_row(3);
  const RowOperand d_y = teams.by_row(4);
  const Array d_x = builder.result(0);
  const Array partials = builder.temporary(ir::wide(d_x.dtype), {team_count, 2, shape.length});
  teams.add("layer_norm.cuh", "layer_norm_backward", "LayerNormBackward",
            [=](const Launch& launch) {
              return rows::LayerNormBackward{
                  shape,        x(launch),   weight(launch),      mean(launch),
                  rstd(launch), d_y(launch), launch.address(d_x), launch.address(partials)};
            });

  const Array d_weight = builder.result(1);
  const Array d_bias = builder.result(2);
  const Function& sum =
      instantiate(builder, {"layer_norm.cuh", "sum_partials", std::string(ir::name_of(d_x.dtype)),
                            "SumPartials", rows::kSumColumns * rows::kSumLanes});
  builder.add([=, &sum](const Launch& launch) {
    const rows::SumPartials parameters = {team_count, shape.length, launch.address(partials),
                                          launch.address(d_weight), launch.address(d_bias)};
    launch.queue.run(sum, grid_for(divide_up(2 * shape.length, rows::kSumColumns)),
                     dim3(rows::kSumColumns, rows::kSumLanes), &parameters);
  });
}

}  // namespace tarry::backend::cuda
