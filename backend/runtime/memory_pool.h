// Reuses device memory in the order of the compute stream.
//
// A block returns to the pool once its last use has been queued, which may be long before that use
// has run. A later plan can take it at once, since its work queues behind. The host can write to
// it, or free it, only when the plan that was being submitted at its return has finished.
#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "backend/device.h"

namespace tarry::backend {

// Any thread may call it. It must be owned by a shared_ptr, which its blocks keep alive.
class MemoryPool : public std::enable_shared_from_this<MemoryPool> {
 public:
  enum class User { kStream, kHost };

  explicit MemoryPool(std::shared_ptr<Device> device) : device_(std::move(device)) {}
  ~MemoryPool();

  // Never null. Throws if the device has no memory left.
  Memory allocate(int64_t bytes, User user);

  // Plans are numbered from 1, and the compute stream finishes them in order.
  void plan_started(uint64_t number);
  void plan_finished(uint64_t number);

  int64_t peak_bytes() const;

 private:
  struct Spare {
    std::byte* data;
    uint64_t busy_until;  // A plan's number.
  };

  std::byte* take_spare(size_t size, User user);
  size_t spare_allowed_beside(size_t new_size);
  std::byte* allocate_new(size_t size);
  void give_back(std::byte* data, size_t size);
  void trim_to(size_t spare_bytes, bool even_if_busy = false);
  std::pair<std::byte*, size_t> take_oldest_above(size_t spare_bytes, bool even_if_busy);

  const std::shared_ptr<Device> device_;
  // Never held across a call to the device, which may wait for callbacks that come here.
  mutable std::mutex mutex_;
  std::map<size_t, std::deque<Spare>> spares_;  // By size, oldest first.
  std::map<size_t, size_t> freed_;  // By size: how many, less those since allocated again.
  size_t missed_bytes_ = 0;         // Of those.
  size_t spare_bytes_ = 0;
  size_t used_bytes_ = 0;
  size_t peak_bytes_ = 0;
  uint64_t started_ = 0;
  uint64_t finished_ = 0;
};

}  // namespace tarry::backend
