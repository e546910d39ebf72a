#include "backend/cpu/kernel_builder.h"

#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/memory.h"

namespace tarry::backend::cpu {

Array KernelBuilder::operand(size_t index) const {
  const ir::Operand& operand = node_.operands[index];
  if (operand.is_scalar()) return {{.operand = operand}};
  return {
      {graph_.dtype(operand), operand}, DimVector(graph_.sizes(operand)), graph_.strides(operand)};
}

Array KernelBuilder::result(size_t index) const {
  const ir::ValueId value = node_.results[index];
  const ir::Type& type = graph_.values[value];
  return {{type.dtype, {.value = value}}, type.shape, ir::dense_strides(type.shape)};
}

Array KernelBuilder::widen(const Array& array) {
  if (array.is_dense() && !isReducedFloatingType(array.dtype)) return array;
  Array copy = temporary(ir::wide(array.dtype), array.sizes);
  add_cast(*this, array, copy);
  return copy;
}

Array KernelBuilder::wide_view(size_t index) {
  Array array = operand(index);
  if (!isReducedFloatingType(array.dtype)) return array;
  // Converting all the memory under the view keeps transposes and broadcasts free.
  const int64_t extent = ir::extent(array.sizes, array.strides);
  if (extent > array.numel()) return widen(array);
  return {widen({array, {extent}, {1}}), array.sizes, array.strides};
}

Array KernelBuilder::wide_result(size_t index) {
  Array array = result(index);
  if (!isReducedFloatingType(array.dtype)) return array;
  return roundings_.emplace_back(temporary(kFloat32, array.sizes), array).first;
}

Array KernelBuilder::temporary(ScalarType dtype, IntArrayRef sizes) {
  const int64_t offset = reserve(ir::numel(sizes) * elementSize(dtype));
  return {{.dtype = dtype, .workspace_offset = offset}, DimVector(sizes), ir::dense_strides(sizes)};
}

Scratch KernelBuilder::scratch(int64_t bytes_per_thread) {
  const int64_t bytes = round_up(bytes_per_thread, kCacheLine);
  return {reserve(bytes * threads()), bytes};
}

void KernelBuilder::wish_for(const Array& array) {
  constexpr size_t kMostBytes = 256 << 10;
  const size_t bytes = ir::extent(array.sizes, array.strides) * elementSize(array.dtype);
  if (!array.is_temporary() && bytes > wish_.bytes && bytes <= kMostBytes) wish_ = {array, bytes};
}

int64_t KernelBuilder::reserve(int64_t bytes) {
  return std::exchange(workspace_bytes_, workspace_bytes_ + round_up(bytes, kCacheLine));
}

std::unique_ptr<Kernel> KernelBuilder::finish() {
  for (const auto& [wide, narrow] : roundings_) add_cast(*this, wide, narrow);
  return std::make_unique<CpuKernel>(processor_, std::move(steps_), workspace_bytes_, wish_);
}

}  // namespace tarry::backend::cpu
