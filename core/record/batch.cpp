#include "core/record/batch.h"

#include <utility>

#include "ir/fail.h"
#include "ir/ops/ops.h"

namespace tarry::core {
namespace {

// Per thread, so that a data loader's flush() cannot cut the training thread's batch in two. It is
// a plain pointer because the exit handler, which closes it, runs after thread-local destructors.
thread_local std::shared_ptr<Batch>* open_batch = nullptr;

const std::shared_ptr<Batch>& batch_for(int group, int size) {
  if (open_batch != nullptr && (*open_batch)->group != group) close_batch();
  if (open_batch == nullptr) {
    open_batch = new std::shared_ptr(std::make_shared<Batch>(Batch{group, size, current_call}));
  }
  return *open_batch;
}

}  // namespace

std::shared_ptr<Batch> add_send(int group, int size, const Array& source, int peer) {
  Array value = snapshot(source);  // Later writes to the source must not be sent.
  const std::shared_ptr<Batch>& batch = batch_for(group, size);
  batch->sends.push_back({std::move(value), peer});
  return batch;
}

std::shared_ptr<Batch> add_receive(int group, int size, const Array& target, int peer) {
  check_writable(target);
  const std::shared_ptr<Batch>& batch = batch_for(group, size);
  batch->receives.push_back({target, peer});
  target.storage->receiving = true;
  return batch;
}

void close_batch() {
  if (open_batch == nullptr) return;
  const std::unique_ptr<std::shared_ptr<Batch>> handle(std::exchange(open_batch, nullptr));
  Batch& batch = **handle;
  const std::vector<Batch::Transfer> sends = std::move(batch.sends);
  const std::vector<Batch::Transfer> receives = std::move(batch.receives);

  std::vector<Argument> arguments;
  std::vector<ir::Type> types;
  DimVector peers;
  for (const auto& [source, peer] : sends) {
    arguments.emplace_back(source);
    peers.push_back(peer);
  }
  for (const auto& [target, peer] : receives) {
    target.storage->receiving = false;
    types.push_back(target.type());
    peers.push_back(peer);
  }
  types.push_back({kUInt8, {0}});

  const CallOverride scope(batch.call);
  const Issued issued =
      record_collective(ir::ops::exchange, arguments,
                        {.group = batch.group, .size = batch.size, .list = peers}, types);
  batch.ticket = issued.ticket;
  for (size_t i = 0; i < receives.size(); ++i) assign(receives[i].array, issued.results[i]);
}

Ticket& ticket_of(Batch& batch) {
  if (open_batch != nullptr && open_batch->get() == &batch) close_batch();
  if (!batch.ticket) {
    fail(call_name(), "this send or receive has failed, or was issued on another thread");
  }
  return *batch.ticket;
}

}  // namespace tarry::core
