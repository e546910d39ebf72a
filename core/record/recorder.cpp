#include "core/record/recorder.h"

#include "core/record/batch.h"
#include "core/record/host_copy.h"
#include "core/record/recycling.h"
#include "ir/ops/ops.h"

namespace tarry::core {
namespace {

Engine& engine_for(ArrayRef<Argument> arguments) {
  for (const Argument& argument : arguments) {
    if (argument.array != nullptr) prepare_use(*argument.array);
  }
  return Engine::get();
}

}  // namespace

void prepare_use(const Array& array) {
  const Storage& storage = *array.storage;
  check_plain(array);
  if (storage.on_use) (*storage.on_use)();
  if (storage.receives > 0) record_receives_into(array);
}

DeviceType common_device(ArrayRef<Argument> arguments, DeviceType fallback) {
  const Array* first = nullptr;
  for (const Argument& argument : arguments) {
    if (argument.array == nullptr) continue;
    if (first == nullptr) first = argument.array;
    if (argument.array->device() != first->device()) check_same_device(*first, *argument.array);
  }
  return first != nullptr ? first->device() : fallback;
}

void infer_types(const ir::OpDef& op, ArrayRef<Argument> arguments, IntArrayRef attrs,
                 ArrayRef<ir::Type> declared, std::vector<ir::Type>& types) {
  SmallVector<ir::OperandType, 8> operand_types;
  for (const Argument& argument : arguments) {
    const Array* array = argument.array;
    operand_types.push_back(array == nullptr
                                ? ir::OperandType{.is_scalar = true}
                                : ir::OperandType{false, array->dtype(), array->sizes});
  }
  ir::infer({op, operand_types, attrs, declared}, types);
}

Recorder::Recorder(ArrayRef<Argument> arguments, DeviceType fallback)
    : device_(common_device(arguments, fallback)),
      engine_(engine_for(arguments)),
      lock_(engine_.lock()),
      tape_(engine_.tape(device_)) {
  for (const Argument& argument : arguments) {
    if (argument.array == nullptr || !is_pending_elsewhere(argument.array->storage->cell)) continue;
    const CellPtr cell = argument.array->storage->cell;  // The storage may move on meanwhile.
    engine_.await_owner(lock_, *cell);
  }
}

ir::Node& Recorder::append(const ir::OpDef& op, ArrayRef<Argument> arguments, IntArrayRef attrs,
                           ArrayRef<ir::Type> declared, std::vector<ir::Type>& types) {
  infer_types(op, arguments, attrs, declared, types);
  SmallVector<ir::Operand, 3> operands;
  for (const Argument& argument : arguments) {
    const bool is_overwritten = operands.empty() && op.has(ir::kInPlace) && &op != &ir::ops::update;
    const bool must_be_whole = is_overwritten || op.kind == ir::OpKind::kCollective;
    operands.push_back(argument.array == nullptr ? tape_.scalar(argument.scalar)
                                                 : operand(*argument.array, must_be_whole));
  }
  ir::Node& node = tape_.append(op, attrs);
  node.operands = std::move(operands);
  return node;
}

CellPtr Recorder::compute(const ir::OpDef& op, ArrayRef<Argument> arguments, IntArrayRef attrs,
                          ArrayRef<ir::Type> declared) {
  // Reused, to spare each op an allocation; the lock guards it. Making an operand whole comes back
  // here, so it is borrowed rather than shared.
  static auto* const spare = new std::vector<ir::Type>;
  std::vector<ir::Type> types = std::move(*spare);
  ir::Node& node = append(op, arguments, attrs, declared, types);
  CellPtr result = tape_.add_result(node, std::move(types[0]));
  *spare = std::move(types);
  return result;
}

CellPtr Recorder::dense_value(const Array& array) {
  if (array.storage->escaped) return copy_from_host(array, array.sizes);
  return array.is_whole() ? array.storage->cell : compute(ir::ops::copy, {array});
}

ir::Operand Recorder::operand(const Array& array, bool must_be_whole) {
  if (array.storage->escaped && !must_be_whole) {
    // What the array broadcasts is copied once.
    DimVector distinct = array.sizes;
    for (size_t dim = 0; dim < distinct.size(); ++dim) {
      if (array.strides[dim] == 0) distinct[dim] = std::min<int64_t>(distinct[dim], 1);
    }
    DimVector strides = ir::dense_strides(distinct);
    for (size_t dim = 0; dim < distinct.size(); ++dim) {
      if (distinct[dim] != array.sizes[dim]) strides[dim] = 0;
    }
    return tape_.operand(copy_from_host(array, distinct), array.sizes, strides, 0);
  }
  if (must_be_whole && (array.storage->escaped || !array.is_whole())) {
    return tape_.operand(dense_value(array), array.sizes, ir::dense_strides(array.sizes), 0);
  }
  const CellPtr& cell = array.storage->cell;
  if (is_pending_elsewhere(cell)) engine_.flush(*cell->tape, "a use on another thread");
  return tape_.operand(cell, array.sizes, array.strides, array.offset);
}

CellPtr Recorder::copy_from_host(const Array& array, const DimVector& sizes) {
  auto cell = std::make_shared<Cell>(Cell{.type = {array.dtype(), sizes}, .was_read = true});
  cell->buffer = engine_.runtime().allocate_for_host(engine_.lane(kCPU), cell->type.bytes());
  copy_elements(cell->buffer->memory.get(), ir::dense_strides(sizes), host_address(array),
                array.strides, sizes, elementSize(array.dtype()));
  return cell;
}

Array whole_array(CellPtr cell, IntArrayRef sizes, DeviceType device) {
  Array array;
  array.sizes.append(sizes);
  array.strides = ir::dense_strides(sizes);
  array.storage = make_recycled<Storage>();
  array.storage->dtype = cell->type.dtype;
  array.storage->device = device;
  array.storage->numel = ir::numel(sizes);
  array.storage->cell = std::move(cell);
  return array;
}

std::byte* host_address(const Array& array) {
  return array.storage->escaped->data +
         array.offset * static_cast<int64_t>(elementSize(array.dtype()));
}

}  // namespace tarry::core
