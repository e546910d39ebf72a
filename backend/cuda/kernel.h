// A node on the GPU is a list of steps, each of which launches something.
//
//   const Array x = builder.operand(0), y = builder.result(0);
//   const Function& function = builder.function("negate", source);
//   builder.add([=, &function](const Launch& launch) {
//     const Parameters parameters{launch.address(x), launch.address(y), y.numel()};
//     launch.queue.run(function, grid, block, &parameters);
//   });
#pragma once

#include <functional>

#include "backend/cuda/queue.h"
#include "backend/device.h"
#include "ir/ops/ops.h"

namespace tarry::backend::cuda {

class Blas;

// An operand, a result or a temporary. A scalar operand has no dimensions and no address.
struct Array {
  ScalarType dtype = kFloat32;
  DimVector sizes = {};
  DimVector strides = {};
  ir::Operand operand = {};
  int64_t scratch_offset = ir::kNone;  // For a temporary.

  int64_t numel() const { return ir::numel(sizes); }
  bool is_dense() const { return ir::is_dense(sizes, strides); }
  bool is_scalar() const { return scratch_offset == ir::kNone && operand.is_scalar(); }
};

// One run of one node.
struct Launch {
  Queue& queue;
  const Frame& frame;
  std::byte* scratch;
  BadIndex* bad_index;  // Kernels can write it. Null unless the op checks indices.

  // A value starts at a multiple of 64 bytes and a temporary of 256. A view's offset is known only
  // now, and may leave it aligned to no more than its elements.
  std::byte* address(const Array& array) const {
    return array.scratch_offset != ir::kNone ? scratch + array.scratch_offset
                                             : frame.address(array.operand, array.dtype);
  }
  const Scalar& scalar(const Array& array) const { return frame.scalars[array.operand.scalar]; }
};

using Step = std::function<void(const Launch&)>;

struct CudaKernel final : Kernel {
  std::string name;
  std::vector<Step> steps;
  int64_t scratch_bytes = 0;
};

class KernelBuilder {
 public:
  KernelBuilder(Context& context, Compiler& compiler, Blas& blas, const ir::Graph& graph,
                const ir::Node& node);

  Context& context() const { return context_; }
  Blas& blas() const { return blas_; }
  const ir::Graph& graph() const { return graph_; }
  const ir::Node& node() const { return node_; }

  Array operand(size_t index) const;
  Array result(size_t index) const;
  // Dense. It lasts for this node's steps: the next node reuses its memory.
  Array temporary(ScalarType dtype, IntArrayRef sizes);

  // It is compiled together with the rest of the plan, and lives as long as the device.
  const Function& function(const std::string& name, const std::string& source) {
    return compiler_.request(name, source);
  }
  void add(Step step) { kernel_->steps.push_back(std::move(step)); }

  std::unique_ptr<Kernel> finish() { return std::move(kernel_); }

 private:
  Context& context_;
  Compiler& compiler_;
  Blas& blas_;
  const ir::Graph& graph_;
  const ir::Node& node_;
  std::unique_ptr<CudaKernel> kernel_ = std::make_unique<CudaKernel>();
};

}  // namespace tarry::backend::cuda
