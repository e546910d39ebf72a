#include "backend/runtime/memory_pool.h"

#include <bit>

namespace tarry::backend {
namespace {

constexpr size_t kAlwaysKept = size_t{32} << 20;

// Sixteen sizes to each power of two: near sizes share blocks, and waste at most a sixteenth.
size_t size_class(size_t bytes) {
  const size_t step = std::max<size_t>(64, std::bit_floor(bytes) / 16);
  return std::max(step, (bytes + step - 1) / step * step);
}

}  // namespace

MemoryPool::~MemoryPool() { trim_to(0, true); }

Memory MemoryPool::allocate(int64_t bytes, User user) {
  const size_t size = size_class(static_cast<size_t>(bytes));
  std::unique_lock lock(mutex_);
  std::byte* data = take_spare(size, user);
  if (data == nullptr) {
    lock.unlock();
    data = allocate_new(size);
    lock.lock();
  }
  used_bytes_ += size;
  peak_bytes_ = std::max(peak_bytes_, used_bytes_);
  lock.unlock();
  return {data,
          [pool = shared_from_this(), size](std::byte* done) { pool->give_back(done, size); }};
}

std::byte* MemoryPool::take_spare(size_t size, User user) {
  const auto found = spares_.find(size);
  if (found == spares_.end() || found->second.empty()) return nullptr;
  std::deque<Spare>& spares = found->second;
  // The newest is likeliest to be in cache, and the oldest to be idle.
  const Spare spare = user == User::kStream ? spares.back() : spares.front();
  if (user == User::kStream) {
    spares.pop_back();
  } else if (spare.busy_until <= finished_) {
    spares.pop_front();
  } else {
    return nullptr;
  }
  spare_bytes_ -= size;
  return spare.data;
}

// Blocks that were needed once, such as a model's before it was sharded, should not add to the
// peak. But a step may use different sizes at different times, and should not free any over and
// over.
size_t MemoryPool::spare_allowed_beside(size_t new_size) {
  const std::lock_guard lock(mutex_);
  if (size_t& freed = freed_[new_size]; freed > 0) {
    --freed;
    missed_bytes_ += new_size;
  }
  const size_t below_peak = peak_bytes_ - std::min(peak_bytes_, used_bytes_ + new_size);
  return std::max(kAlwaysKept, std::min(peak_bytes_, kAlwaysKept + below_peak + missed_bytes_));
}

std::byte* MemoryPool::allocate_new(size_t size) {
  trim_to(spare_allowed_beside(size));
  try {
    return device_->allocate(size);
  } catch (const std::exception&) {
    trim_to(0, device_->deallocates_in_order());
    return device_->allocate(size);
  }
}

void MemoryPool::give_back(std::byte* data, size_t size) {
  const std::lock_guard lock(mutex_);
  spares_[size].push_back({data, started_});
  used_bytes_ -= size;
  spare_bytes_ += size;
}

// Frees blocks, the longest unused first.
void MemoryPool::trim_to(size_t spare_bytes, bool even_if_busy) {
  for (;;) {
    const auto [data, size] = take_oldest_above(spare_bytes, even_if_busy);
    if (data == nullptr) return;
    device_->deallocate(data, size);
  }
}

std::pair<std::byte*, size_t> MemoryPool::take_oldest_above(size_t spare_bytes, bool even_if_busy) {
  const std::lock_guard lock(mutex_);
  if (spare_bytes_ <= spare_bytes) return {};
  auto oldest = spares_.end();
  for (auto it = spares_.begin(); it != spares_.end(); ++it) {
    if (it->second.empty()) continue;
    if (oldest == spares_.end() || it->second[0].busy_until < oldest->second[0].busy_until) {
      oldest = it;
    }
  }
  auto& [size, spares] = *oldest;
  const Spare spare = spares.front();
  if (spare.busy_until > finished_ && !even_if_busy) return {};
  spares.pop_front();
  spare_bytes_ -= size;
  ++freed_[size];
  return {spare.data, size};
}

void MemoryPool::plan_started(uint64_t number) {
  const std::lock_guard lock(mutex_);
  started_ = number;
}

void MemoryPool::plan_finished(uint64_t number) {
  const std::lock_guard lock(mutex_);
  finished_ = number;
}

int64_t MemoryPool::peak_bytes() const {
  const std::lock_guard lock(mutex_);
  return static_cast<int64_t>(peak_bytes_);
}

}  // namespace tarry::backend
