// Turns arrays into operands on the calling thread's tape. It holds the engine's lock.
#pragma once

#include "core/record/engine.h"
#include "core/record/record.h"

namespace tarry::core {

class Recorder {
 public:
  // Receives that are due to write any of `arguments` are recorded first. Throws unless their
  // arrays are all on one device; `fallback` is the device if there are none.
  explicit Recorder(ArrayRef<Argument> arguments, DeviceType fallback = kCPU);

  Tape& tape() { return tape_; }
  DeviceType device() const { return device_; }
  Engine& engine() { return engine_; }

  // Checks the call before it changes anything, then appends a node that has no results yet.
  // Their types are left in `types`.
  ir::Node& append(const ir::OpDef& op, ArrayRef<Argument> arguments, IntArrayRef attrs,
                   ArrayRef<ir::Type> declared, std::vector<ir::Type>& types);
  // For ops with one result.
  CellPtr compute(const ir::OpDef& op, ArrayRef<Argument> arguments, IntArrayRef attrs = {},
                  ArrayRef<ir::Type> declared = {});
  ir::Operand operand(const Array& array) {
    const CellPtr& cell = array.storage->cell;
    if (!cell || is_pending_elsewhere(cell)) return operand(array, false);
    return tape_.operand(cell, array.sizes, array.strides, array.offset);
  }
  // A value with the array's elements, densely and nothing else, though perhaps in another shape.
  CellPtr dense_value(const Array& array);

  // Call it once the storages have their new values, so that a flush sees the right handles.
  void finish() && { engine_.finish_recording(tape_, std::move(lock_)); }

 private:
  bool is_pending_elsewhere(const CellPtr& cell) const {
    return cell && !cell->buffer && cell->tape != &tape_;
  }
  ir::Operand operand(const Array& array, bool must_be_whole);
  CellPtr copy_from_host(const Array& array, const DimVector& sizes);

  const DeviceType device_;
  Engine& engine_;
  Engine::Lock lock_;
  Tape& tape_;
};

// Comes before any use of an array, and without the engine's lock. Throws if it is distributed.
void prepare_use(const Array& array);

// A new storage that holds `cell`, viewed whole.
Array whole_array(CellPtr cell, IntArrayRef sizes, DeviceType device);

// Where an escaped array's first element is.
std::byte* host_address(const Array& array);

}  // namespace tarry::core
