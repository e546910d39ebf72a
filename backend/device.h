// All that the runtime knows about hardware. Back ends differ only below these interfaces.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tarry/scalar.h>

#include "ir/graph.h"

namespace tarry::backend {

// An index that a node found out of range: the first on the CPU, and any one on a GPU.
struct BadIndex {
  bool found = false;
  int64_t index = 0;
  int64_t size = 0;
};

// What one run of a plan binds to its graph. It outlives the kernels launched with it.
struct Frame {
  std::vector<std::byte*> addresses;  // By value. Set before a kernel that uses it is queued.
  std::vector<Scalar> scalars;

  // The first element that a tensor operand views.
  std::byte* address(const ir::Operand& operand, ScalarType dtype) const {
    const int64_t offset = operand.scalar == ir::kNone ? 0 : scalars[operand.scalar].toLong();
    return addresses[operand.value] + offset * static_cast<int64_t>(elementSize(dtype));
  }
};

// One node, prepared once for all runs of its plan. Only its own device can launch it.
//
// Memory that a kernel must expect to be shared:
// - For a kInPlace op, result 0 is operand 0's value, and no other operand is.
// - A result of a pointwise or fused node may overwrite an operand that has no view and the same
//   element size, if no later instruction reads that operand.
class Kernel {
 public:
  virtual ~Kernel() = default;
};

// A point in a stream's work.
class Event {
 public:
  virtual ~Event() = default;
};
using EventPtr = std::shared_ptr<const Event>;

// A queue that runs its work in order. No call blocks, and one thread at a time feeds it.
// Its destructor finishes the work first.
class Stream {
 public:
  virtual ~Stream() = default;

  // `bad_index` is given for kChecksIndices ops, and may be read from a later then(). If this
  // throws, the node's results are unwritten and the stream is still usable.
  virtual void launch(const Kernel& kernel, const Frame& frame, BadIndex* bad_index) = 0;
  // Calls `callback`, which must not throw, on some host thread after all earlier work. That
  // includes the callbacks before each event that the stream has waited for.
  virtual void then(std::function<void()> callback) = 0;
  virtual EventPtr record() = 0;
  // Holds later work back until the event has happened.
  virtual void wait(EventPtr event) = 0;
  // Work may lie in the queue until this is called, so that a batch costs one wake-up.
  virtual void commit() = 0;
};

enum class StreamRole : uint8_t { kCompute, kComm, kCopy };

using Memory = std::shared_ptr<std::byte>;

class Device {
 public:
  virtual ~Device() = default;

  // "cpu" or "cuda".
  virtual std::string_view name() const = 0;

  // Aligned to 64 bytes. Throws when memory runs out. Any thread may call these, and they may wait
  // for queued work and its callbacks.
  virtual std::byte* allocate(size_t bytes) = 0;
  virtual void deallocate(std::byte* memory, size_t bytes) noexcept = 0;
  // Whether memory may be deallocated while work on it is still queued.
  virtual bool deallocates_in_order() const { return false; }

  // Copies from and to the host, from any thread. No queued work may write the device's side, nor
  // read a target. An upload is done with `source` when it returns, but may leave an event that
  // users of `target` must wait for.
  virtual EventPtr upload(Memory target, const std::byte* source, size_t bytes) = 0;
  virtual void download(std::byte* target, const std::byte* source, size_t bytes) = 0;

  // By node: null unless it needs a kernel. The kernels do not refer to the graph.
  virtual std::vector<std::unique_ptr<Kernel>> compile(const ir::Graph& graph) = 0;

  virtual std::unique_ptr<Stream> create_stream(StreamRole role) = 0;
  // A stream that does its work inside each call, on the caller's thread; null if there is none.
  // The runtime uses it only while all other streams are idle.
  virtual Stream* caller_stream() = 0;

  // Why the device has stopped for good, if it has. Streams then still run their callbacks, but no
  // result can be trusted. Cheap while there is none, and any thread may ask.
  virtual std::optional<std::string> failure() const { return std::nullopt; }
};

}  // namespace tarry::backend
