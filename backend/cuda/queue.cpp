#include "backend/cuda/queue.h"

#include <algorithm>
#include <cstring>

namespace tarry::backend::cuda {

bool Queue::RangeSet::meets(AddressRange range) const {
  const auto next = std::ranges::upper_bound(ranges_, range.begin, {}, &AddressRange::end);
  return next != ranges_.end() && next->begin < range.end;
}

void Queue::RangeSet::add(AddressRange range) {
  const auto first = std::ranges::lower_bound(ranges_, range.begin, {}, &AddressRange::end);
  auto last = first;
  for (; last != ranges_.end() && last->begin <= range.end; ++last) {
    range = {std::min(range.begin, last->begin), std::max(range.end, last->end)};
  }
  if (first == last) {
    ranges_.insert(first, range);
  } else {
    *first = range;
    ranges_.erase(first + 1, last);
  }
}

Queue::Queue(Context& context, cudaStream_t stream) : context_(context), stream_(stream) {
  context_.before_freeing(this, [this] { return this->stream(); });
}

Queue::~Queue() { context_.before_freeing(this, nullptr); }

void Queue::run(const Function& function, dim3 grid, dim3 block, const void* parameters) {
  if (grid.x == 0 || grid.y == 0 || grid.z == 0) return;
  stream();
  launch(function, grid, block, parameters);
}

void Queue::run(const MapLaunch& map) {
  if (map.blocks == 0) return;
  const std::lock_guard lock(mutex_);
  if (conflicts(map)) flush();
  if (map.functions.table != nullptr) return hold(map);
  launch(*map.functions.single, map.blocks, MapFunctions::kBlock, map.parameters.data());
}

cudaStream_t Queue::stream() {
  const std::lock_guard lock(mutex_);
  flush();
  return stream_;
}

bool Queue::conflicts(const MapLaunch& map) const {
  const auto is_written = [&](AddressRange range) { return writes_.meets(range); };
  const auto is_read = [&](AddressRange range) { return reads_.meets(range); };
  return std::ranges::any_of(map.reads, is_written) ||
         std::ranges::any_of(map.writes, is_written) || std::ranges::any_of(map.writes, is_read);
}

void Queue::hold(const MapLaunch& map) {
  for (const AddressRange range : map.reads) reads_.add(range);
  for (const AddressRange range : map.writes) writes_.add(range);

  Batch& batch = batches_[map.functions.table];
  const size_t capacity = map.functions.capacity;
  const size_t head = capacity / 2;  // The words that hold each entry's first block.
  if (batch.count == 0) held_.push_back(&batch);
  if (batch.count == capacity) send(batch);
  if (batch.count == 0) {
    batch.functions = map.functions;
    batch.table.resize(head + capacity * map.parameters.size());
    std::fill_n(batch.table.begin(), head, ~uint64_t{0});
  }
  std::memcpy(reinterpret_cast<uint32_t*>(batch.table.data()) + batch.count, &batch.blocks,
              sizeof batch.blocks);
  std::ranges::copy(map.parameters, &batch.table[head + batch.count * map.parameters.size()]);
  batch.blocks += map.blocks;
  ++batch.count;
}

void Queue::send(Batch& batch) {
  const auto& [single, table, capacity] = batch.functions;
  const bool is_alone = batch.count == 1;
  launch(is_alone ? *single : *table, batch.blocks, MapFunctions::kBlock,
         &batch.table[is_alone ? capacity / 2 : 0]);
  batch.count = 0;
  batch.blocks = 0;
}

void Queue::flush() {
  for (Batch* batch : held_) send(*batch);
  held_.clear();
  reads_.clear();
  writes_.clear();
}

void Queue::launch(const Function& function, dim3 grid, dim3 block, const void* parameters) {
  void* arguments[] = {const_cast<void*>(parameters)};
  context_.expect(cudaLaunchKernel(function.handle, grid, block, arguments, 0, stream_),
                  "launch a kernel");
}

}  // namespace tarry::backend::cuda
