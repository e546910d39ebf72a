// Samplers choose the examples of each batch.
//
//   data::samplers::DistributedRandomSampler sampler(*dataset.size(), world.size(), world.rank());
//   auto loader = data::make_data_loader(std::move(dataset), std::move(sampler), 64);
#pragma once

#include <optional>
#include <vector>

#include <tarry/tensor_options.h>

namespace tarry::serialize {
class InputArchive;
class OutputArchive;
}  // namespace tarry::serialize

namespace tarry::data::samplers {

template <typename BatchRequest = std::vector<size_t>>
class Sampler {
 public:
  using BatchRequestType = BatchRequest;

  virtual ~Sampler() = default;

  // Starts an epoch. A loader calls it with no argument, so give that a default.
  virtual void reset(std::optional<size_t> new_size) = 0;
  // Nothing once the epoch is over. The last request may be short.
  virtual std::optional<BatchRequest> next(size_t batch_size) = 0;
  // These keep the place within an epoch.
  virtual void save(serialize::OutputArchive& archive) const = 0;
  virtual void load(serialize::InputArchive& archive) = 0;

  friend serialize::OutputArchive& operator<<(serialize::OutputArchive& archive,
                                              const Sampler& sampler) {
    sampler.save(archive);
    return archive;
  }
  friend serialize::InputArchive& operator>>(serialize::InputArchive& archive, Sampler& sampler) {
    sampler.load(archive);
    return archive;
  }
};

class SequentialSampler : public Sampler<> {
 public:
  explicit SequentialSampler(size_t size) : size_(size) {}

  void reset(std::optional<size_t> new_size = std::nullopt) override;
  std::optional<std::vector<size_t>> next(size_t batch_size) override;
  void save(serialize::OutputArchive& archive) const override;
  void load(serialize::InputArchive& archive) override;
  size_t index() const { return index_; }

 private:
  size_t size_;
  size_t index_ = 0;
};

// A new order for each epoch, which follows from manual_seed().
class RandomSampler : public Sampler<> {
 public:
  // `index_dtype` is that of the order in an archive.
  explicit RandomSampler(int64_t size, ScalarType index_dtype = kInt64);

  void reset(std::optional<size_t> new_size = std::nullopt) override;
  std::optional<std::vector<size_t>> next(size_t batch_size) override;
  void save(serialize::OutputArchive& archive) const override;
  void load(serialize::InputArchive& archive) override;
  size_t index() const { return index_; }

 private:
  std::vector<size_t> order_;
  ScalarType index_dtype_;
  size_t index_ = 0;
};

// Gives each replica an equal share. What is left over is filled up with duplicates, or dropped.
template <typename BatchRequest = std::vector<size_t>>
class DistributedSampler : public Sampler<BatchRequest> {
 public:
  DistributedSampler(size_t size, size_t num_replicas = 1, size_t rank = 0,
                     bool allow_duplicates = true)
      : size_(size),
        num_replicas_(num_replicas),
        rank_(rank),
        allow_duplicates_(allow_duplicates) {}

  // Counts from the next reset().
  void set_epoch(size_t epoch) { epoch_ = epoch; }
  size_t epoch() const { return epoch_; }

 protected:
  size_t local_sample_count() const {
    return (allow_duplicates_ ? size_ + num_replicas_ - 1 : size_) / num_replicas_;
  }

  size_t size_;
  size_t num_replicas_;
  size_t rank_;
  size_t epoch_ = 0;
  bool allow_duplicates_;
};

class DistributedSequentialSampler : public DistributedSampler<> {
 public:
  DistributedSequentialSampler(size_t size, size_t num_replicas = 1, size_t rank = 0,
                               bool allow_duplicates = true);

  void reset(std::optional<size_t> new_size = std::nullopt) override;
  std::optional<std::vector<size_t>> next(size_t batch_size) override;
  void save(serialize::OutputArchive& archive) const override;
  void load(serialize::InputArchive& archive) override;
  // The place in the shares of all replicas, laid end to end.
  size_t index() const { return index_; }

 private:
  size_t index_ = 0;
};

// The order depends on epoch() alone, so that all replicas agree on it.
class DistributedRandomSampler : public DistributedSampler<> {
 public:
  DistributedRandomSampler(size_t size, size_t num_replicas = 1, size_t rank = 0,
                           bool allow_duplicates = true);

  void reset(std::optional<size_t> new_size = std::nullopt) override;
  std::optional<std::vector<size_t>> next(size_t batch_size) override;
  void save(serialize::OutputArchive& archive) const override;
  void load(serialize::InputArchive& archive) override;
  size_t index() const { return index_; }

 private:
  std::vector<size_t> order_;
  size_t index_ = 0;
};

// The base of a request that is not a list of indices.
struct CustomBatchRequest {
  virtual ~CustomBatchRequest() = default;
  virtual size_t size() const = 0;
};

struct BatchSize : CustomBatchRequest {
  explicit BatchSize(size_t size) : size_(size) {}
  size_t size() const override { return size_; }
  operator size_t() const { return size_; }

  size_t size_;
};

// For a StreamDataset: it only counts examples until the epoch has enough.
class StreamSampler : public Sampler<BatchSize> {
 public:
  explicit StreamSampler(size_t epoch_size) : epoch_size_(epoch_size) {}

  void reset(std::optional<size_t> new_size = std::nullopt) override;
  std::optional<BatchSize> next(size_t batch_size) override;
  void save(serialize::OutputArchive& archive) const override;
  void load(serialize::InputArchive& archive) override;

 private:
  size_t epoch_size_;
  size_t taken_ = 0;
};

}  // namespace tarry::data::samplers
