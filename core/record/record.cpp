#include "core/record/record.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/record/batch.h"
#include "core/record/call.h"
#include "core/record/host_copy.h"
#include "core/record/recorder.h"
#include "core/sharding/storage.h"
#include "core/sharding/view.h"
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

// Returns false, having done nothing, if the target has escaped.
bool assign_on_tape(const Array& target, const Array& source) {
  Recorder recorder({source});
  Storage& storage = *target.storage;
  if (storage.escaped) return false;
  if (target.is_whole()) {
    storage.cell = recorder.dense_value(source);
  } else if (target.numel() > 0) {
    storage.cell = recorder.compute(ir::ops::update, {target, source}, {}, {storage.cell->type});
  }
  ++storage.version;
  std::move(recorder).finish();
  return true;
}

void check_not_lent(const Storage& storage) {
  if (!storage.on_use) return;
  fail(call_name(), "cannot change a fully sharded parameter, or take its address, in forward()");
}

// Another thread may be changing the answer, which is why it takes the lock.
bool has_escaped(const Storage& storage) {
  const Engine::Lock lock = Engine::get().lock();
  return storage.escaped != nullptr;
}

// Flushes the value's tape if need be, and waits for it. Null if the storage has escaped.
CellPtr ready_value(const Storage& storage) {
  if (has_escaped(storage)) return nullptr;
  const bool has_transfers = close_own_batch_unless_held();
  Engine& engine = Engine::get();
  Engine::Lock lock = engine.lock();
  CellPtr cell = storage.cell;
  if (cell && !cell->buffer && cell->tape->owner() != std::this_thread::get_id()) {
    engine.await_owner(lock, *cell);
  }
  const auto help = engine.runtime().offer_help();
  if (cell && !cell->buffer) engine.flush(*cell->tape, "a read", cell.get(), true);
  if (has_transfers) engine.flush_own_now("a read after a send or receive");
  if (!cell || cell->was_read) return cell;

  engine.announce_block("a read");
  lock.unlock();
  {
    const Handover::Busy busy(engine.handover());
    help.run();
    engine.runtime().progress().await(*cell->buffer->outcome);
  }
  lock.lock();
  cell->was_read = true;
  return cell;
}

// An array's elements, ready and where they lie. It keeps their value from being donated.
class Reading {
 public:
  explicit Reading(const Array& array) : array_(array) {
    prepare_use(array);
    cell_ = ready_value(*array.storage);
  }

  const std::byte* first() const {
    if (!cell_) return host_address(array_);
    return cell_->buffer->memory.get() + array_.offset * elementSize(array_.dtype());
  }

 private:
  const Array& array_;
  CellPtr cell_;
};

// Strides are left to the host, so that a read needs no kernel and no plan.
void download_from_gpu(const Array& source, const std::byte* first, std::byte* destination) {
  backend::Device& gpu = *Engine::get().lane(kCUDA).device;
  if (source.is_contiguous()) return gpu.download(destination, first, source.type().bytes());
  const size_t element_size = elementSize(source.dtype());
  std::vector<std::byte> span(ir::extent(source.sizes, source.strides) * element_size);
  gpu.download(span.data(), first, span.size());
  copy_elements(destination, ir::dense_strides(source.sizes), span.data(), source.strides,
                source.sizes, element_size);
}

}  // namespace

Array record(const ir::OpDef& op, ArrayRef<Argument> arguments, IntArrayRef attrs,
             ArrayRef<ir::Type> declared, DeviceType device) {
  Recorder recorder(arguments, device);
  CellPtr cell = recorder.compute(op, arguments, attrs, declared);
  const IntArrayRef sizes = cell->type.shape;
  Array result = whole_array(std::move(cell), sizes, recorder.device());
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
    results.push_back(
        whole_array(recorder.tape().add_result(node, type), type.shape, recorder.device()));
  }
  std::move(recorder).finish();
  return results;
}

bool are_alike(ArrayRef<Argument> arguments) {
  const Array* model = nullptr;
  for (const Argument& argument : arguments) {
    const Array* array = argument.array;
    if (array == nullptr) continue;
    if (model == nullptr) model = array;
    if (array->storage->distributed != nullptr || !array->is_whole()) return false;
    if (array != model && (array->dtype() != model->dtype() || array->device() != model->device() ||
                           array->sizes != model->sizes)) {
      return false;
    }
  }
  return model != nullptr && (model->dtype() == kFloat32 || model->dtype() == kFloat64);
}

[[gnu::flatten]] Array record_alike(const ir::OpDef& op, ArrayRef<Argument> arguments) {
  Recorder recorder(arguments);
  Tape& tape = recorder.tape();
  const Array& model = *std::ranges::find_if(arguments, std::identity(), &Argument::array)->array;
  SmallVector<ir::Operand, 3> operands;
  for (const Argument& argument : arguments) {
    operands.push_back(argument.array != nullptr ? recorder.operand(*argument.array)
                                                 : tape.scalar(argument.scalar));
  }
  const CellPtr& cell = tape.cell_of(tape.append_pointwise(op, operands, model));
  Array result = whole_array(cell, model.sizes, recorder.device());
  std::move(recorder).finish();
  return result;
}

void fail_distributed(const Array& array) {
  fail(call_name(), "takes a plain tensor, but {} is distributed; use to_local() or full_tensor()",
       ir::to_string(array.type()));
}

Array snapshot(const Array& source) {
  if (is_distributed(source)) return snapshot_sharded(source);
  Recorder recorder({source});
  Array result = whole_array(recorder.dense_value(source), source.sizes, source.device());
  std::move(recorder).finish();
  return result;
}

void check_writable(const Array& target) {
  check_not_lent(*target.storage);
  if (target.storage->is_stray_copy) {
    fail(call_name(),
         "to_local() had to gather this view, so a write would not reach its tensor; write to the "
         "view itself, or to a clone()");
  }
  for (size_t dim = 0; dim < target.sizes.size(); ++dim) {
    if (target.strides[dim] == 0 && target.sizes[dim] > 1 && target.numel() > 0) {
      fail(call_name(),
           "cannot write to a tensor of shape {} and strides {}, since several of its elements "
           "are one in memory; clone() it first",
           ir::to_string(target.sizes), ir::to_string(target.strides));
    }
  }
}

void check_same_device(const Array& a, const Array& b) {
  if (a.device() == b.device()) return;
  fail(call_name(), "{} is on {} and {} on {}, but they must be on one device; move one with to()",
       ir::to_string(a.type()), full_name(a.device()).str(), ir::to_string(b.type()),
       full_name(b.device()).str());
}

DeviceType open_device(Device device) {
  if (device.is_mps()) fail(call_name(), "there is no MPS device: Tarry runs on the CPU and CUDA");
  if (device.is_cuda()) Engine::get().open_gpu(device.index());
  return device.type();
}

Device full_name(DeviceType device) {
  return device == kCUDA ? Device(kCUDA, Engine::get().gpu_index()) : device;
}

void assign(const Array& target, const Array& source) {
  if (are_placed_alike(target, source)) {  // As after most ops in place.
    return assign(target.storage->distributed->local, source.storage->distributed->local);
  }
  if (target.dtype() != source.dtype() || target.sizes != source.sizes) {
    fail(call_name(), "cannot write {} to {}", ir::to_string(source.type()),
         ir::to_string(target.type()));
  }
  check_same_device(target, source);
  check_writable(target);
  if (is_distributed(target) || is_distributed(source)) return assign_sharded(target, source);
  prepare_use(target);
  if (!assign_on_tape(target, source)) assign_to_host(target, source);
}

Array upload(const ir::Type& type, const void* data, DeviceType device) {
  ir::check_shape(call_name(), type.shape);
  Engine& engine = Engine::get();
  auto cell = std::make_shared<Cell>(Cell{.type = type, .was_read = true});
  cell->buffer = engine.runtime().upload(engine.lane(device), static_cast<const std::byte*>(data),
                                         type.bytes());
  return whole_array(std::move(cell), type.shape, device);
}

Array transfer(const Array& source, DeviceType device) {
  if (is_distributed(source)) return transfer_sharded(source, device);
  const ir::Type type = source.type();
  if (source.device() == kCPU && source.is_contiguous()) {
    return upload(type, Reading(source).first(), device);
  }
  Engine& engine = Engine::get();
  auto cell = std::make_shared<Cell>(Cell{.type = type, .was_read = true});
  cell->buffer = engine.runtime().allocate_for_host(engine.lane(kCPU), type.bytes());
  download(source, cell->buffer->memory.get());
  if (device != kCPU) return upload(type, cell->buffer->memory.get(), device);
  return whole_array(std::move(cell), type.shape, kCPU);
}

void download(const Array& source, void* destination) {
  if (is_distributed(source)) return download(gathered(source, ir::Why::kRead), destination);
  const Reading reading(source);
  auto* const target = static_cast<std::byte*>(destination);
  if (source.device() == kCUDA) return download_from_gpu(source, reading.first(), target);
  copy_elements(target, ir::dense_strides(source.sizes), reading.first(), source.strides,
                source.sizes, elementSize(source.dtype()));
}

std::shared_ptr<Storage> wrap(ScalarType dtype, int64_t numel, HostMemory memory) {
  auto storage = std::make_shared<Storage>();
  storage->dtype = dtype;
  storage->numel = numel;
  storage->escaped = std::make_unique<HostMemory>(std::move(memory));
  return storage;
}

std::byte* escape(const Array& array) {
  if (array.device() != kCPU) {
    fail(call_name(), "cannot give out the address of a tensor on {}; call cpu() first",
         full_name(array.device()).str());
  }
  check_plain(array);
  Storage& storage = *array.storage;
  check_not_lent(storage);
  const Array whole{array.storage, {storage.numel}, {1}};
  prepare_use(whole);

  // The user gets a copy, since clones and plans still to run may share the value itself. The copy
  // is stale if another thread writes to the storage meanwhile, or takes its address first.
  Engine& engine = Engine::get();
  while (const CellPtr cell = ready_value(storage)) {
    const backend::Memory memory =
        engine.runtime()
            .upload(engine.lane(kCPU), cell->buffer->memory.get(), whole.type().bytes())
            ->memory;
    const Engine::Lock lock = engine.lock();
    if (storage.cell != cell) continue;
    storage.escaped = std::make_unique<HostMemory>(HostMemory{memory.get(), memory});
    storage.cell = nullptr;
  }
  return host_address(array);
}

Array borrower(const ir::Type& type, DeviceType device, std::function<void()> on_use) {
  Array array{std::make_shared<Storage>(), type.shape, ir::dense_strides(type.shape)};
  array.storage->dtype = type.dtype;
  array.storage->device = device;
  array.storage->numel = type.numel();
  array.storage->on_use = std::make_unique<std::function<void()>>(std::move(on_use));
  return array;
}

void lend(Storage& borrower, const Array* value) {
  const std::shared_ptr<Storage> lender = value != nullptr ? snapshot(*value).storage : nullptr;
  const Engine::Lock lock = Engine::get().lock();
  borrower.cell = lender ? lender->cell : nullptr;
}

void await_value(const Array& array) { const Reading reading(array); }

void begin_backward(DeviceType device) {
  Engine& engine = Engine::get();
  Engine::Lock lock = engine.lock();
  engine.handover().become_trainer();
  Tape& tape = engine.tape(device);
  if (tape.holds_backward()) {
    lock.unlock();
    engine.flush_own("a second backward pass");
    lock.lock();
  }
  tape.append(ir::ops::fence, {});
  tape.mark_backward();
}

}  // namespace tarry::core
