#include "core/record/record.h"

#include <utility>

#include "core/record/batch.h"
#include "core/record/call.h"
#include "core/record/host_copy.h"
#include "core/record/recorder.h"
#include "ir/fail.h"
#include "ir/ops/ops.h"

namespace tarry::core {
namespace {

// The user's pointer must show the result as soon as the call returns.
void assign_to_host(const Array& target, const Array& source) {
  std::vector<std::byte> dense(source.type().bytes());
  download(source, dense.data());
  copy_elements(host_address(target), target.strides, dense.data(), ir::dense_strides(target.sizes),
                target.sizes, elementSize(target.dtype()));
  ++target.storage->version;
}

// Flushes the value's tape if need be, and waits for it.
CellPtr ready_value(const Storage& storage) {
  const bool has_transfers = close_own_batch_unless_held();
  Engine& engine = Engine::get();
  Engine::Lock lock = engine.lock();
  CellPtr cell = storage.cell;
  if (!cell->buffer) engine.flush(*cell->tape, "a read", cell.get(), true);
  if (has_transfers) engine.flush(engine.tape(), "a read after a send or receive");
  if (!std::exchange(cell->was_read, true)) ++engine.counted().host_blocks;
  lock.unlock();
  engine.runtime().progress().await(*cell->buffer->outcome);
  return cell;
}

}  // namespace

Array record(const ir::OpDef& op, ArrayRef<Argument> arguments, IntArrayRef attrs,
             ArrayRef<ir::Type> declared) {
  Recorder recorder(arguments);
  CellPtr cell = recorder.compute(op, arguments, attrs, declared);
  const IntArrayRef sizes = cell->type.shape;
  Array result = whole_array(std::move(cell), sizes);
  std::move(recorder).finish();
  return result;
}

std::vector<Array> record_many(const ir::OpDef& op, ArrayRef<Argument> arguments, IntArrayRef attrs,
                               ArrayRef<ir::Type> declared) {
  Recorder recorder(arguments);
  std::vector<ir::Type> types;
  ir::Node& node = recorder.append(op, arguments, attrs, declared, types);
  std::vector<Array> results;
  results.reserve(types.size());
  for (const ir::Type& type : types) {
    results.push_back(whole_array(recorder.tape().add_result(node, type), type.shape));
  }
  std::move(recorder).finish();
  return results;
}

Array snapshot(const Array& source) {
  Recorder recorder({source});
  Array result = whole_array(recorder.dense_value(source), source.sizes);
  std::move(recorder).finish();
  return result;
}

void check_writable(const Array& target) {
  for (size_t dim = 0; dim < target.sizes.size(); ++dim) {
    if (target.strides[dim] == 0 && target.sizes[dim] > 1 && target.numel() > 0) {
      fail(call_name(),
           "cannot write to a tensor of shape {} and strides {}, since several of its elements "
           "are one in memory; clone() it first",
           ir::to_string(target.sizes), ir::to_string(target.strides));
    }
  }
}

void assign(const Array& target, const Array& source) {
  if (target.dtype() != source.dtype() || target.sizes != source.sizes) {
    fail(call_name(), "cannot write {} to {}", ir::to_string(source.type()),
         ir::to_string(target.type()));
  }
  check_writable(target);
  catch_up_with_receives(target);
  Storage& storage = *target.storage;
  if (storage.escaped) return assign_to_host(target, source);

  Recorder recorder({source});
  if (target.is_whole()) {
    storage.cell = recorder.dense_value(source);
  } else if (target.numel() > 0) {
    storage.cell = recorder.compute(ir::ops::update, {target, source}, {}, {storage.cell->type});
  }
  ++storage.version;
  std::move(recorder).finish();
}

Array upload(const ir::Type& type, const void* data) {
  ir::check_shape(call_name(), type.shape);
  auto* bytes = static_cast<std::byte*>(const_cast<void*>(data));
  return snapshot({wrap(type.dtype, type.numel(), {bytes, nullptr}), type.shape,
                   ir::dense_strides(type.shape)});
}

void download(const Array& source, void* destination) {
  catch_up_with_receives(source);
  const size_t element_size = elementSize(source.dtype());
  // The handle keeps the value from being donated while it is copied.
  const CellPtr cell = source.storage->escaped ? nullptr : ready_value(*source.storage);
  const std::byte* first =
      cell ? cell->buffer->memory.get() + source.offset * element_size : host_address(source);
  copy_elements(static_cast<std::byte*>(destination), ir::dense_strides(source.sizes), first,
                source.strides, source.sizes, element_size);
}

std::shared_ptr<Storage> wrap(ScalarType dtype, int64_t numel, HostMemory memory) {
  auto storage = std::make_shared<Storage>();
  storage->dtype = dtype;
  storage->numel = numel;
  storage->escaped = std::make_unique<HostMemory>(std::move(memory));
  return storage;
}

std::byte* escape(const Array& array) {
  Storage& storage = *array.storage;
  const Array whole{array.storage, {storage.numel}, {1}};
  catch_up_with_receives(whole);
  if (storage.escaped) return host_address(array);

  // The user gets a copy, since clones and plans still to run may share the value itself.
  Engine& engine = Engine::get();
  const backend::Memory memory = engine.runtime().allocate_for_host(whole.type().bytes())->memory;
  download(whole, memory.get());
  const Engine::Lock lock = engine.lock();
  storage.escaped = std::make_unique<HostMemory>(HostMemory{memory.get(), memory});
  storage.cell = nullptr;
  return host_address(array);
}

void begin_backward() {
  Engine& engine = Engine::get();
  Engine::Lock lock = engine.lock();
  if (engine.tape().holds_backward()) {
    lock.unlock();
    engine.flush_own("a second backward pass");
    lock.lock();
  }
  engine.tape().append(ir::ops::fence, {});
  engine.tape().mark_backward();
}

}  // namespace tarry::core
