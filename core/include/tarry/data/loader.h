// A data loader is a range of batches. Each loop over it is an epoch.
//
//   auto loader = data::make_data_loader<data::samplers::SequentialSampler>(dataset, 64);
//   for (auto& batch : *loader) evaluate(batch);
#pragma once

#include <iterator>

#include <tarry/data/datasets.h>
#include <tarry/data/samplers.h>
#include <tarry/data/workers.h>
#include <tarry/error.h>

namespace tarry::data {

// Its copies move together. It asks for no batch before that is needed.
template <typename Batch>
class Iterator {
 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = Batch;
  using difference_type = std::ptrdiff_t;
  using pointer = Batch*;
  using reference = Batch&;

  struct Epoch {
    std::function<std::optional<Batch>()> next;
    std::optional<Batch> batch = std::nullopt;
    bool has_started = false;
  };

  // The end.
  Iterator() = default;
  explicit Iterator(std::shared_ptr<Epoch> epoch) : epoch_(std::move(epoch)) {}

  Batch& operator*() const {
    Batch* const batch = current();
    if (batch == nullptr) throw Error("[DataLoader] the iterator is past the last batch");
    return *batch;
  }
  Batch* operator->() const { return &**this; }
  Iterator& operator++() {
    static_cast<void>(**this);
    epoch_->batch = epoch_->next();
    return *this;
  }
  bool operator==(const Iterator& other) const { return current() == other.current(); }
  bool operator!=(const Iterator& other) const { return !(*this == other); }

 private:
  Batch* current() const {
    if (epoch_ == nullptr) return nullptr;
    if (!epoch_->has_started) epoch_->batch = epoch_->next();
    epoch_->has_started = true;
    return epoch_->batch ? &*epoch_->batch : nullptr;
  }

  std::shared_ptr<Epoch> epoch_;
};

template <typename Dataset, typename Batch, typename BatchRequest>
class DataLoaderBase {
 public:
  using BatchType = Batch;
  using BatchRequestType = BatchRequest;

  virtual ~DataLoaderBase() = default;

  // With workers, it throws while an earlier iterator is alive and has batches to come.
  Iterator<Batch> begin() {
    if (workers_.outstanding() > 0 && !epoch_.expired()) {
      throw Error("[DataLoader] cannot begin an epoch while an iterator is still in the last one");
    }
    if (options_.workers > 0) workers_.restart();
    reset();
    for (size_t job = 0; options_.workers > 0 && job < options_.max_jobs; ++job) {
      if (!prefetch()) break;
    }
    auto epoch = std::make_shared<typename Iterator<Batch>::Epoch>();
    epoch->next = [this] { return options_.workers > 0 ? take_batch() : make_batch(); };
    epoch_ = epoch;
    return Iterator<Batch>(std::move(epoch));
  }
  Iterator<Batch> end() { return {}; }

  // Ends the workers, as the destructor does.
  void join() { workers_.join(); }
  const FullDataLoaderOptions& options() const { return options_; }

 protected:
  DataLoaderBase(Dataset dataset, const DataLoaderOptions& options)
      : options_(options), workers_(options_) {
    if constexpr (!Dataset::is_stateful) {
      for (size_t i = 1; i < options_.workers; ++i) datasets_.push_back(copy_of(dataset));
    }
    datasets_.push_back(std::make_unique<Dataset>(std::move(dataset)));
  }

  // Each worker has its own copy, unless the dataset is stateful.
  Dataset& dataset(size_t worker = 0) { return *datasets_[worker % datasets_.size()]; }

 private:
  virtual void reset() = 0;
  virtual std::optional<BatchRequest> get_batch_request() = 0;

  static std::unique_ptr<Dataset> copy_of(const Dataset& dataset) {
    return std::make_unique<Dataset>(dataset);
  }

  std::optional<Batch> make_batch() {
    std::optional<BatchRequest> request = get_batch_request();
    if (!request) return std::nullopt;
    return dataset().get_batch(std::move(*request));
  }

  bool prefetch() {
    const auto request = std::make_shared<std::optional<BatchRequest>>(get_batch_request());
    if (!*request) return false;
    workers_.submit([this, request](size_t worker) {
      return std::make_shared<std::optional<Batch>>(
          dataset(worker).get_batch(std::move(**request)));
    });
    return true;
  }

  std::optional<Batch> take_batch() {
    while (workers_.outstanding() > 0) {
      detail::Workers::Result result;
      try {
        result = workers_.take();
      } catch (const WorkerException&) {
        prefetch();  // For a loop that carries on.
        throw;
      }
      auto& batch = *static_cast<std::optional<Batch>*>(result.get());
      if (!batch) continue;  // A stateful dataset has run out, but other workers may hold more.
      prefetch();
      return std::move(batch);
    }
    return std::nullopt;
  }

  const FullDataLoaderOptions options_;
  std::vector<std::unique_ptr<Dataset>> datasets_;
  std::weak_ptr<void> epoch_;
  detail::Workers workers_;  // Last, so that they end before their datasets do.
};

template <typename Dataset, typename Sampler>
class StatelessDataLoader : public DataLoaderBase<Dataset, typename Dataset::BatchType,
                                                  typename Sampler::BatchRequestType> {
 public:
  StatelessDataLoader(Dataset dataset, Sampler sampler, const DataLoaderOptions& options)
      : StatelessDataLoader::DataLoaderBase(std::move(dataset), options),
        sampler_(std::move(sampler)) {}

 private:
  void reset() override { sampler_.reset(); }

  std::optional<typename Sampler::BatchRequestType> get_batch_request() override {
    const FullDataLoaderOptions& options = this->options();
    auto request = sampler_.next(options.batch_size);
    if (request && options.drop_last && request->size() < options.batch_size) return std::nullopt;
    return request;
  }

  Sampler sampler_;
};

template <typename Dataset>
class StatefulDataLoader : public DataLoaderBase<Dataset, typename Dataset::BatchType::value_type,
                                                 typename Dataset::BatchRequestType> {
 public:
  StatefulDataLoader(Dataset dataset, const DataLoaderOptions& options)
      : StatefulDataLoader::DataLoaderBase(std::move(dataset), options) {}

 private:
  void reset() override { this->dataset().reset(); }

  std::optional<typename Dataset::BatchRequestType> get_batch_request() override {
    return this->options().batch_size;
  }
};

template <typename Dataset, typename Sampler, std::enable_if_t<!Dataset::is_stateful, int> = 0>
std::unique_ptr<StatelessDataLoader<Dataset, Sampler>> make_data_loader(
    Dataset dataset, Sampler sampler, const DataLoaderOptions& options) {
  return std::make_unique<StatelessDataLoader<Dataset, Sampler>>(std::move(dataset),
                                                                 std::move(sampler), options);
}

template <
    typename Sampler = samplers::RandomSampler, typename Dataset,
    std::enable_if_t<!Dataset::is_stateful && std::is_constructible_v<Sampler, size_t>, int> = 0>
std::unique_ptr<StatelessDataLoader<Dataset, Sampler>> make_data_loader(
    Dataset dataset, const DataLoaderOptions& options = {}) {
  const std::optional<size_t> size = dataset.size();
  if (!size) throw Error("[make_data_loader] the dataset has no size, so it needs a sampler");
  return make_data_loader(std::move(dataset), Sampler(*size), options);
}

template <typename Dataset, std::enable_if_t<Dataset::is_stateful, int> = 0>
std::unique_ptr<StatefulDataLoader<Dataset>> make_data_loader(
    Dataset dataset, const DataLoaderOptions& options = {}) {
  return std::make_unique<StatefulDataLoader<Dataset>>(std::move(dataset), options);
}

}  // namespace tarry::data
