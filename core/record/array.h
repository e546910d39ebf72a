// The data behind a Tensor: a strided view of a storage. It knows nothing of gradients.
#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include <tarry/device.h>

#include "ir/type.h"

namespace tarry::core {

struct Cell;
struct Distributed;

// Memory whose address the user holds.
struct HostMemory {
  std::byte* data = nullptr;
  std::shared_ptr<void> owner;  // May be empty.
};

// A flat run of elements. An in-place op does not change a value: it gives the storage a new one.
struct Storage {
  ScalarType dtype = kFloat32;
  DeviceType device = kCPU;  // A process has one GPU, so no index is needed.
  int64_t numel = 0;
  uint64_t version = 0;  // Counts writes, so that autograd can tell when a saved tensor changed.
  bool is_stray_copy = false;  // It passes for a view, so a write to it would be lost.

  // The rest belongs to the recorder.
  std::shared_ptr<Cell> cell = {};           // The current value, unless the storage has escaped.
  std::unique_ptr<HostMemory> escaped = {};  // Only on the CPU.
  std::atomic<int> receives = 0;             // Those that are due to write it: see batch.h.
  // For a value that is only lent: called before each use, to see that it is there. See lend().
  std::unique_ptr<std::function<void()>> on_use = {};

  // In place of all the above, and part of the same allocation. See core/sharding/sharding.h.
  Distributed* distributed = nullptr;
};

// Sizes, strides and offset are in elements, and stay within the storage. No stride is negative.
struct Array {
  std::shared_ptr<Storage> storage;
  DimVector sizes;
  DimVector strides;
  int64_t offset = 0;

  ScalarType dtype() const { return storage->dtype; }
  DeviceType device() const { return storage->device; }
  int64_t numel() const { return ir::numel(sizes); }
  ir::Type type() const { return {dtype(), sizes}; }
  bool is_contiguous() const { return ir::is_dense(sizes, strides); }
  // Whether it is all of its storage, in order.
  bool is_whole() const { return numel() == storage->numel && is_contiguous(); }
  bool operator==(const Array&) const = default;
};

}  // namespace tarry::core
