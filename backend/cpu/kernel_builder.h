// Turns one node into steps. The builder stages views and 16-bit reals through temporaries, so most
// kernels are written only for dense f32 and f64:
//
//   const Place x = builder.wide_operand(0), y = builder.wide_result(0);
//   builder.add([=](const Launch& launch) { work(launch.data<T>(x), launch.data<T>(y)); });
#pragma once

#include <utility>
#include <vector>

#include "backend/cpu/kernel.h"
#include "ir/ops/ops.h"

namespace tarry::backend::cpu {

// A place and the layout of its elements. A scalar operand has no dimensions.
struct Array : Place {
  DimVector sizes = {};
  DimVector strides = {};

  int64_t numel() const { return ir::numel(sizes); }
  bool is_dense() const { return ir::is_dense(sizes, strides); }
};

class KernelBuilder {
 public:
  KernelBuilder(Processor& processor, const ir::Graph& graph, const ir::Node& node)
      : processor_(processor), graph_(graph), node_(node) {}

  const ir::Graph& graph() const { return graph_; }
  const ir::Node& node() const { return node_; }
  int threads() const { return processor_.threads(); }

  // As the node has them.
  Array operand(size_t index) const;
  Array result(size_t index) const;

  // Dense and of the dtype ir::wide(). A step is added if the array is not so already.
  Array widen(const Array& array);
  Array wide_operand(size_t index) { return widen(operand(index)); }
  // Of the dtype ir::wide(), with any strides.
  Array wide_view(size_t index);
  // Of the dtype ir::wide(). If the result is narrower, it is rounded after the last step.
  Array wide_result(size_t index);

  Array temporary(ScalarType dtype, IntArrayRef sizes);
  Scratch scratch(int64_t bytes_per_thread);

  void add(Step step) { steps_.push_back(std::move(step)); }

  // Asks that an earlier kernel fetch the array. The largest that would fit in cache wins.
  void wish_for(const Array& array);

  std::unique_ptr<Kernel> finish();

 private:
  int64_t reserve(int64_t bytes);

  Processor& processor_;
  const ir::Graph& graph_;
  const ir::Node& node_;
  std::vector<Step> steps_;
  std::vector<std::pair<Array, Array>> roundings_;  // From a temporary to a result.
  int64_t workspace_bytes_ = 0;
  Wish wish_;
};

// Calls `visitor` with a zero of the type in which the real `dtype` is computed.
template <typename Visitor>
void visit_wide_real(ScalarType dtype, const Visitor& visitor) {
  dtype == kFloat64 ? visitor(double{}) : visitor(float{});
}

// The same for any dtype. A bool is a byte that holds 0 or 1.
template <typename Visitor>
void visit_wide(ScalarType dtype, const Visitor& visitor) {
  if (isFloatingType(dtype)) return visit_wide_real(dtype, visitor);
  if (dtype == kInt64) return visitor(int64_t{});
  if (dtype == kInt32) return visitor(int32_t{});
  if (dtype == kInt16) return visitor(int16_t{});
  dtype == kInt8 ? visitor(int8_t{}) : visitor(uint8_t{});
}

}  // namespace tarry::backend::cpu
