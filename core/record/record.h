// Recording: the only way from Tensors to the graph. Any thread may call these.
// A call that throws leaves the tape usable and every storage as it was.
#pragma once

#include <vector>

#include <tarry/scalar.h>

#include "core/record/array.h"
#include "ir/op.h"

namespace tarry::core {

// An operand. It borrows the array.
struct Argument {
  Argument() = default;
  Argument(const Array& borrowed) : array(&borrowed) {}
  Argument(Scalar number) : scalar(number) {}

  const Array* array = nullptr;  // Null for a scalar.
  Scalar scalar;
};

// Appends a pointwise or kernel node, and returns its results as new, dense storages. Ops that are
// kInPlace are functional here too, and take any view. `declared` is as in ir::OpCall. The arrays
// must be on one device, and `device` counts only if there are none.
Array record(const ir::OpDef& op, ArrayRef<Argument> arguments, IntArrayRef attrs = {},
             ArrayRef<ir::Type> declared = {}, DeviceType device = kCPU);
std::vector<Array> record_many(const ir::OpDef& op, ArrayRef<Argument> arguments,
                               IntArrayRef attrs = {}, ArrayRef<ir::Type> declared = {});

// Whether there is an array, and all are plain and whole, of one shape, on one device, and all f32
// or all f64. Arithmetic on those needs no checks, and gives more of the same.
bool are_alike(ArrayRef<Argument> arguments);
// As record(), for such arguments and a pointwise op on reals that yields their dtype.
Array record_alike(const ir::OpDef& op, ArrayRef<Argument> arguments);

// The first part of recording: it throws as record() would, and otherwise replaces `types`.
void infer_types(const ir::OpDef& op, ArrayRef<Argument> arguments, IntArrayRef attrs,
                 ArrayRef<ir::Type> declared, std::vector<ir::Type>& types);
// Throws unless the arrays are on one device.
DeviceType common_device(ArrayRef<Argument> arguments, DeviceType fallback = kCPU);

[[noreturn]] void fail_distributed(const Array& array);
inline void check_plain(const Array& array) {
  if (array.storage->distributed != nullptr) fail_distributed(array);
}

// snapshot(), assign(), transfer() and download() take distributed arrays too.

// A new, dense storage with the viewed elements. Free if `source` is whole: they share one value.
Array snapshot(const Array& source);

// Writes `source`, which has the same sizes, dtype and device and may overlap, through `target`,
// and counts a version. Free if both are whole. Throws if `target` broadcasts.
void assign(const Array& target, const Array& source);

// Throws if assign() would refuse the target.
void check_writable(const Array& target);
void check_same_device(const Array& a, const Array& b);

// Makes the device ready for use. Throws if it cannot be, naming what is missing. The functions
// here take only devices that have been opened.
DeviceType open_device(Device device);
// With the GPU's index.
Device full_name(DeviceType device);

// A new storage holding a copy of dense host data.
Array upload(const ir::Type& type, const void* data, DeviceType device = kCPU);
// A new, dense storage on another device. It reads `source`, as download() does.
Array transfer(const Array& source, DeviceType device);
// Copies the viewed elements, densely, to `destination`. Flushes if their value is still on a tape,
// and blocks until it is ready. Throws if it depends on a run-time error.
void download(const Array& source, void* destination);

// A storage of `numel` elements over the user's memory, as from_blob needs.
std::shared_ptr<Storage> wrap(ScalarType dtype, int64_t numel, HostMemory memory);
// The address of the first viewed element, valid for the storage's life, as data_ptr needs.
// Throws unless it is on the CPU.
std::byte* escape(const Array& array);

// A new storage with no value. Before each use it calls `on_use`, which must lend it one if it has
// none. It cannot be written.
Array borrower(const ir::Type& type, DeviceType device, std::function<void()> on_use);
// With null, it takes the value back.
void lend(Storage& borrower, const Array* value);

// Flushes and blocks as download() does, but copies nothing.
void await_value(const Array& array);

// backward() calls this first. It flushes if the tape already holds a backward pass, and records
// the fence that no bucket spans.
void begin_backward(DeviceType device);

}  // namespace tarry::core
