#include "core/record/batch.h"

#include <algorithm>
#include <list>
#include <thread>
#include <utility>

#include "core/record/call.h"
#include "core/record/engine.h"
#include "core/record/overlap.h"
#include "ir/fail.h"
#include "ir/ops/ops.h"

namespace tarry::core {

struct Batch {
  int group = 0;
  int size = 1;
  DeviceType device = kCPU;
  Call call = {};                            // The first transfer's.
  std::shared_ptr<Ticket> ticket = nullptr;  // Set when it closes, unless that fails.
};

namespace {

constexpr size_t kMaxUnheldTransfers = 1024;
constexpr int64_t kMaxUnheldBytes = int64_t{64} << 20;

struct Send {
  Array value;
  int peer;
};

// For as long as it exists, uses of its target's storage come through here first.
struct Receive {
  Receive(const std::shared_ptr<Batch>& owner, Array into, int from)
      : batch(owner), target(std::move(into)), peer(from) {
    ++target.storage->receives;
  }
  ~Receive() { --target.storage->receives; }
  Receive(const Receive&) = delete;
  Receive& operator=(const Receive&) = delete;

  std::weak_ptr<Batch> batch;
  Array target;
  int peer;
  Array result;  // Once the batch has closed.
};

// One for the process. It records under its own lock, which recording may take again.
class Mailroom {
 public:
  using Lock = std::lock_guard<std::recursive_mutex>;

  static Mailroom& get() {
    static auto* const mailroom = new Mailroom;
    return *mailroom;
  }

  std::shared_ptr<Batch> send(int group, int size, const Array& source, int peer) {
    const Lock lock(mutex_);
    Array value = snapshot(source);  // Later writes to the source must not be sent.
    join(group, size, source);
    sends_.push_back({std::move(value), peer});
    return open_;
  }

  std::shared_ptr<Batch> receive(int group, int size, const Array& target, int peer) {
    const Lock lock(mutex_);
    join(group, size, target);
    receives_.emplace_back(open_, target, peer);
    return open_;
  }

  bool is_open() const { return owner_ != std::thread::id(); }
  bool is_own() const { return owner_ == std::this_thread::get_id(); }

  bool close_unless_held() {
    const Lock lock(mutex_);
    if (!open_ || is_held()) return false;
    close();
    return true;
  }

  void close() {
    const Lock lock(mutex_);
    if (!open_) return;
    const bool was_held = is_held();
    const bool was_own = is_own();
    const std::shared_ptr<Batch> batch = std::move(open_);
    owner_ = std::thread::id();
    std::list<Receive> receives = std::exchange(receives_, {});

    const CallOverride scope(batch->call);
    record_exchange(*batch, std::exchange(sends_, {}), receives);
    // A write to the user's own memory blocks, so it is left for the wait, if there can be one.
    const auto can_wait = [&](const Receive& each) {
      return was_held && each.target.storage->escaped;
    };
    write(take(receives, std::not_fn(can_wait)));
    undelivered_.splice(undelivered_.end(), receives);
    if (!was_own) Engine::get().flush_own("a use on another thread");
  }

  Ticket& ticket_of(Batch& batch) {
    const Lock lock(mutex_);
    if (open_.get() == &batch) close();
    if (!batch.ticket) fail(call_name(), "this send or receive has failed");
    return *batch.ticket;
  }

  void deliver(const Batch& batch) {
    const Lock lock(mutex_);
    write(
        take(undelivered_, [&](const Receive& each) { return each.batch.lock().get() == &batch; }));
  }

  void record_receives_into(const Array& array) {
    const Lock lock(mutex_);
    const auto is_hit = [&](const Receive& each) { return overlap(each.target, array); };
    if (std::any_of(receives_.begin(), receives_.end(), is_hit)) close();
    write(take(undelivered_, is_hit));
  }

 private:
  bool is_held() const { return open_.use_count() > 1; }

  // Makes sure that the open batch is one that this transfer can join.
  void join(int group, int size, const Array& transfer) {
    const bool is_large =
        sends_.size() + receives_.size() >= kMaxUnheldTransfers || bytes_ >= kMaxUnheldBytes;
    if (open_ && (open_->group != group || open_->device != transfer.device() || !is_own()))
      close();
    if (is_large && close_unless_held()) Engine::get().flush_own("a large batch of transfers");
    if (!open_) {
      open_ = std::make_shared<Batch>(Batch{group, size, transfer.device(), current_call});
      owner_ = std::this_thread::get_id();
      bytes_ = 0;
      Engine::get().itinerary().opened_batch(current_call, group);
    }
    bytes_ += transfer.type().bytes();
  }

  static void record_exchange(Batch& batch, const std::vector<Send>& sends,
                              std::list<Receive>& receives) {
    std::vector<Argument> arguments;
    std::vector<ir::Type> types;
    DimVector peers;
    for (const Send& send : sends) {
      arguments.emplace_back(send.value);
      peers.push_back(send.peer);
    }
    for (const Receive& receive : receives) {
      types.push_back(receive.target.type());
      peers.push_back(receive.peer);
    }
    types.push_back({kUInt8, {0}});
    Issued issued = record_collective(ir::ops::exchange, arguments,
                                      {.group = batch.group, .size = batch.size, .list = peers},
                                      types, batch.device);
    batch.ticket = std::move(issued.ticket);
    auto result = issued.results.begin();
    for (Receive& receive : receives) receive.result = std::move(*result++);
  }

  template <typename Predicate>
  static std::list<Receive> take(std::list<Receive>& from, Predicate is_wanted) {
    std::list<Receive> taken;
    for (auto next = from.begin(); next != from.end();) {
      const auto each = next++;
      if (is_wanted(*each)) taken.splice(taken.end(), from, each);
    }
    return taken;
  }

  static void write(const std::list<Receive>& receives) {
    for (const Receive& receive : receives) assign(receive.target, receive.result);
  }

  std::recursive_mutex mutex_;
  std::shared_ptr<Batch> open_;
  std::atomic<std::thread::id> owner_;  // Of the open batch; read without the lock.
  std::vector<Send> sends_;
  std::list<Receive> receives_;
  int64_t bytes_ = 0;
  std::list<Receive> undelivered_;  // Of closed batches.
};

}  // namespace

std::shared_ptr<Batch> add_send(int group, int size, const Array& source, int peer) {
  check_plain(source);
  return Mailroom::get().send(group, size, source, peer);
}

std::shared_ptr<Batch> add_receive(int group, int size, const Array& target, int peer) {
  check_plain(target);
  check_writable(target);
  return Mailroom::get().receive(group, size, target, peer);
}

void close_batch() {
  if (Mailroom::get().is_open()) Mailroom::get().close();
}

void close_own_batch() {
  if (Mailroom::get().is_own()) Mailroom::get().close();
}

bool close_own_batch_unless_held() {
  return Mailroom::get().is_own() && Mailroom::get().close_unless_held();
}

Ticket& ticket_of(Batch& batch) { return Mailroom::get().ticket_of(batch); }

void deliver(const Batch& batch) { Mailroom::get().deliver(batch); }

void record_receives_into(const Array& array) { Mailroom::get().record_receives_into(array); }

}  // namespace tarry::core
