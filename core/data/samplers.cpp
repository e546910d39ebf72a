#include <tarry/data/samplers.h>
#include <tarry/factories.h>
#include <tarry/serialize.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <utility>

#include "core/record/call.h"
#include "core/tensor/generator.h"
#include "ir/fail.h"

namespace tarry::data::samplers {
namespace {

using Indices = std::vector<size_t>;

// The example at each of the next places before `end`. It moves `place` past them.
template <typename ExampleAt>
std::optional<Indices> take(size_t& place, size_t end, size_t count, ExampleAt example_at) {
  if (place >= end) return std::nullopt;
  Indices indices(std::min(count, end - place));
  for (size_t& index : indices) index = example_at(place++);
  return indices;
}

void check_rank(size_t rank, size_t num_replicas) {
  if (rank < num_replicas) return;
  fail("DistributedSampler", "rank is {}, but must be below num_replicas, {}", rank, num_replicas);
}

// The keys, and the numbers as tensors, are LibTorch's.
void write_number(serialize::OutputArchive& archive, const std::string& key, size_t number) {
  archive.write(key, tensor(static_cast<int64_t>(number), kCPU), /*is_buffer=*/true);
}

size_t read_number(serialize::InputArchive& archive, const std::string& key, size_t least = 0,
                   size_t most = INT64_MAX) {
  Tensor saved;
  archive.read(key, saved, /*is_buffer=*/true);
  const auto number = saved.item<int64_t>();
  if (std::cmp_less(number, least) || std::cmp_greater(number, most)) {
    fail(core::call_name(), "{} is {} in the archive, but this sampler's is from {} to {}", key,
         number, least, most);
  }
  return number;
}

}  // namespace

void SequentialSampler::reset(std::optional<size_t> new_size) {
  size_ = new_size.value_or(size_);
  index_ = 0;
}

std::optional<Indices> SequentialSampler::next(size_t batch_size) {
  return take(index_, size_, batch_size, std::identity());
}

void SequentialSampler::save(serialize::OutputArchive& archive) const {
  write_number(archive, "index", index_);
}

void SequentialSampler::load(serialize::InputArchive& archive) {
  TARRY_CALL("SequentialSampler::load");
  index_ = read_number(archive, "index", 0, size_);
}

RandomSampler::RandomSampler(int64_t size, ScalarType index_dtype) : index_dtype_(index_dtype) {
  if (size < 0) fail("RandomSampler", "size is {}, but must be at least 0", size);
  RandomSampler::reset(size);
}

void RandomSampler::reset(std::optional<size_t> new_size) {
  order_.resize(new_size.value_or(order_.size()));
  std::iota(order_.begin(), order_.end(), 0);
  // Drawing a tensor and reading it would wait for all earlier plans.
  const auto [seed, offset] = core::reserve_numbers(std::nullopt, kCPU, 1);
  std::seed_seq words{seed, seed >> 32, offset, offset >> 32};
  std::shuffle(order_.begin(), order_.end(), std::mt19937_64(words));
  index_ = 0;
}

std::optional<Indices> RandomSampler::next(size_t batch_size) {
  return take(index_, order_.size(), batch_size, [&](size_t place) { return order_[place]; });
}

void RandomSampler::save(serialize::OutputArchive& archive) const {
  TARRY_CALL("RandomSampler::save");
  const std::vector<int64_t> order(order_.begin(), order_.end());
  write_number(archive, "index", index_);
  archive.write("indices", tensor(order, TensorOptions(index_dtype_).device(kCPU)),
                /*is_buffer=*/true);
}

void RandomSampler::load(serialize::InputArchive& archive) {
  TARRY_CALL("RandomSampler::load");
  Tensor saved;
  archive.read("indices", saved, /*is_buffer=*/true);
  const std::vector<int64_t> order = saved.to_vector<int64_t>();
  if (std::ranges::any_of(order, [&](int64_t i) { return i < 0 || i >= std::ssize(order); })) {
    fail(core::call_name(), "the archive's indices are not an order of {} examples", order.size());
  }
  index_ = read_number(archive, "index", 0, order.size());
  order_.assign(order.begin(), order.end());
}

DistributedSequentialSampler::DistributedSequentialSampler(size_t size, size_t num_replicas,
                                                           size_t rank, bool allow_duplicates)
    : DistributedSampler(size, num_replicas, rank, allow_duplicates) {
  check_rank(rank, num_replicas);
  DistributedSequentialSampler::reset();
}

void DistributedSequentialSampler::reset(std::optional<size_t> new_size) {
  size_ = new_size.value_or(size_);
  index_ = rank_ * local_sample_count();
}

std::optional<Indices> DistributedSequentialSampler::next(size_t batch_size) {
  return take(index_, (rank_ + 1) * local_sample_count(), batch_size,
              [&](size_t place) { return place % size_; });
}

void DistributedSequentialSampler::save(serialize::OutputArchive& archive) const {
  write_number(archive, "sample_index_", index_);
}

void DistributedSequentialSampler::load(serialize::InputArchive& archive) {
  TARRY_CALL("DistributedSequentialSampler::load");
  const size_t share = local_sample_count();
  index_ = read_number(archive, "sample_index_", rank_ * share, (rank_ + 1) * share);
}

DistributedRandomSampler::DistributedRandomSampler(size_t size, size_t num_replicas, size_t rank,
                                                   bool allow_duplicates)
    : DistributedSampler(size, num_replicas, rank, allow_duplicates) {
  check_rank(rank, num_replicas);
  DistributedRandomSampler::reset();
}

void DistributedRandomSampler::reset(std::optional<size_t> new_size) {
  size_ = new_size.value_or(size_);
  order_.resize(num_replicas_ * local_sample_count());
  for (size_t place = 0; place < order_.size(); ++place) order_[place] = place % size_;
  std::shuffle(order_.begin(), order_.end(), std::mt19937(epoch_));
  index_ = rank_ * local_sample_count();
}

std::optional<Indices> DistributedRandomSampler::next(size_t batch_size) {
  return take(index_, (rank_ + 1) * local_sample_count(), batch_size,
              [&](size_t place) { return order_[place]; });
}

void DistributedRandomSampler::save(serialize::OutputArchive& archive) const {
  write_number(archive, "sample_index_", index_);
  write_number(archive, "epoch_", epoch_);
}

void DistributedRandomSampler::load(serialize::InputArchive& archive) {
  TARRY_CALL("DistributedRandomSampler::load");
  const size_t share = local_sample_count();
  const size_t index = read_number(archive, "sample_index_", rank_ * share, (rank_ + 1) * share);
  epoch_ = read_number(archive, "epoch_");
  reset();
  index_ = index;
}

void StreamSampler::reset(std::optional<size_t> new_size) {
  epoch_size_ = new_size.value_or(epoch_size_);
  taken_ = 0;
}

std::optional<BatchSize> StreamSampler::next(size_t batch_size) {
  if (taken_ >= epoch_size_) return std::nullopt;
  BatchSize size(std::min(batch_size, epoch_size_ - taken_));
  taken_ += size;
  return size;
}

void StreamSampler::save(serialize::OutputArchive& archive) const {
  write_number(archive, "examples_retrieved_so_far", taken_);
}

void StreamSampler::load(serialize::InputArchive& archive) {
  TARRY_CALL("StreamSampler::load");
  taken_ = read_number(archive, "examples_retrieved_so_far", 0, epoch_size_);
}

}  // namespace tarry::data::samplers
