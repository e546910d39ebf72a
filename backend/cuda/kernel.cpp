#include "backend/cuda/kernel.h"

namespace tarry::backend::cuda {
namespace {

constexpr int64_t kScratchAlignment = 256;

}  // namespace

KernelBuilder::KernelBuilder(Context& context, Compiler& compiler, Blas& blas,
                             const ir::Graph& graph, const ir::Node& node)
    : context_(context), compiler_(compiler), blas_(blas), graph_(graph), node_(node) {
  kernel_->name = node.op->name;
}

Array KernelBuilder::operand(size_t index) const {
  const ir::Operand& operand = node_.operands[index];
  if (operand.is_scalar()) return {.operand = operand};
  return {graph_.dtype(operand), DimVector(graph_.sizes(operand)), graph_.strides(operand),
          operand};
}

Array KernelBuilder::result(size_t index) const {
  const ir::Type& type = graph_.values[node_.results[index]];
  return {type.dtype, type.shape, ir::dense_strides(type.shape), {node_.results[index]}};
}

Array KernelBuilder::temporary(ScalarType dtype, IntArrayRef sizes) {
  ir::check_shape(node_.op->name, sizes);
  Array array{dtype, DimVector(sizes), ir::dense_strides(sizes), {}, kernel_->scratch_bytes};
  const int64_t bytes = ir::Type{dtype, array.sizes}.bytes();
  kernel_->scratch_bytes += (bytes + kScratchAlignment - 1) / kScratchAlignment * kScratchAlignment;
  return array;
}

}  // namespace tarry::backend::cuda
