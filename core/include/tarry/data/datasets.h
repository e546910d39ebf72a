// The bases of your own datasets, and the datasets that wrap others.
//
//   struct Squares : data::Dataset<Squares> {
//     data::Example<> get(size_t i) override { return {full({}, i), full({}, i * i)}; }
//     std::optional<size_t> size() const override { return 100; }
//   };
#pragma once

#include <tarry/data/example.h>
#include <tarry/shape.h>

namespace tarry::serialize {
class InputArchive;
class OutputArchive;
}  // namespace tarry::serialize

namespace tarry::data {
namespace detail {

template <typename T>
inline constexpr bool kIsOptional = false;
template <typename T>
inline constexpr bool kIsOptional<std::optional<T>> = true;

template <typename Source, typename Transform>
using MappedBatch =
    std::conditional_t<Source::is_stateful, std::optional<typename Transform::OutputBatchType>,
                       typename Transform::OutputBatchType>;

}  // namespace detail

namespace datasets {

template <typename Source, typename Transform>
class MapDataset;

// NOLINTBEGIN(bugprone-crtp-constructor-accessibility): they are public in LibTorch.

// Answers a sampler's request with a whole batch.
template <typename Self, typename Batch = std::vector<Example<>>,
          typename BatchRequest = ArrayRef<size_t>>
class BatchDataset {
 public:
  using SelfType = Self;
  using BatchType = Batch;
  using BatchRequestType = BatchRequest;
  static constexpr bool is_stateful = detail::kIsOptional<Batch>;

  BatchDataset() = default;
  BatchDataset(const BatchDataset&) = default;
  BatchDataset(BatchDataset&&) noexcept = default;
  BatchDataset& operator=(const BatchDataset&) = default;
  BatchDataset& operator=(BatchDataset&&) noexcept = default;
  virtual ~BatchDataset() = default;

  virtual Batch get_batch(BatchRequest request) = 0;
  virtual std::optional<size_t> size() const = 0;

  template <typename Transform>
  MapDataset<Self, Transform> map(Transform transform) & {
    return {static_cast<Self&>(*this), std::move(transform)};
  }
  template <typename Transform>
  MapDataset<Self, Transform> map(Transform transform) && {
    return {static_cast<Self&&>(*this), std::move(transform)};
  }
};

// Gives one example at a time.
template <typename Self, typename SingleExample = Example<>>
class Dataset : public BatchDataset<Self, std::vector<SingleExample>> {
 public:
  using ExampleType = SingleExample;

  virtual ExampleType get(size_t index) = 0;

  std::vector<ExampleType> get_batch(ArrayRef<size_t> indices) override {
    std::vector<ExampleType> examples;
    examples.reserve(indices.size());
    for (const size_t index : indices) examples.push_back(get(index));
    return examples;
  }
};

// Is told only the size of each batch, by a StreamSampler.
template <typename Self, typename Batch = std::vector<Example<>>>
using StreamDataset = BatchDataset<Self, Batch, size_t>;

// Needs no sampler: it ends an epoch by returning no batch, and reset() starts the next. A loader's
// workers all call the one object.
template <typename Self, typename Batch = std::vector<Example<>>, typename BatchRequest = size_t>
class StatefulDataset : public BatchDataset<Self, std::optional<Batch>, BatchRequest> {
 public:
  virtual void reset() = 0;
  virtual void save(serialize::OutputArchive& archive) const = 0;
  virtual void load(serialize::InputArchive& archive) = 0;

  friend serialize::OutputArchive& operator<<(serialize::OutputArchive& archive,
                                              const StatefulDataset& dataset) {
    dataset.save(archive);
    return archive;
  }
  friend serialize::InputArchive& operator>>(serialize::InputArchive& archive,
                                             StatefulDataset& dataset) {
    dataset.load(archive);
    return archive;
  }
};

// NOLINTEND(bugprone-crtp-constructor-accessibility)

// Passes each batch of a dataset through a transform.
template <typename Source, typename Transform>
class MapDataset
    : public BatchDataset<MapDataset<Source, Transform>, detail::MappedBatch<Source, Transform>,
                          typename Source::BatchRequestType> {
 public:
  using DatasetType = Source;
  using TransformType = Transform;
  using BatchRequestType = typename Source::BatchRequestType;
  using OutputBatchType = detail::MappedBatch<Source, Transform>;

  MapDataset(Source dataset, Transform transform)
      : source_(std::move(dataset)), transform_(std::move(transform)) {}

  OutputBatchType get_batch(BatchRequestType request) override {
    auto batch = source_.get_batch(std::move(request));
    if constexpr (Source::is_stateful) {
      if (!batch) return std::nullopt;
      return transform_.apply_batch(std::move(*batch));
    } else {
      return transform_.apply_batch(std::move(batch));
    }
  }
  std::optional<size_t> size() const override { return source_.size(); }
  void reset() { source_.reset(); }

  const Source& dataset() const { return source_; }
  const Transform& transform() const { return transform_; }

 private:
  Source source_;
  Transform transform_;
};

template <typename Source, typename Transform>
MapDataset<Source, Transform> map(Source dataset, Transform transform) {
  return {std::move(dataset), std::move(transform)};
}

// A handle to a dataset, so that a loader's workers share it and do not copy it.
template <typename Source>
class SharedBatchDataset
    : public BatchDataset<SharedBatchDataset<Source>, typename Source::BatchType,
                          typename Source::BatchRequestType> {
 public:
  using BatchType = typename Source::BatchType;
  using BatchRequestType = typename Source::BatchRequestType;

  SharedBatchDataset(std::shared_ptr<Source> dataset) : source_(std::move(dataset)) {}

  BatchType get_batch(BatchRequestType request) override {
    return source_->get_batch(std::move(request));
  }
  std::optional<size_t> size() const override { return source_->size(); }
  void reset() { source_->reset(); }

  Source& operator*() const { return *source_; }
  Source* operator->() const { return source_.get(); }

 private:
  std::shared_ptr<Source> source_;
};

template <typename Source, typename... Arguments>
SharedBatchDataset<Source> make_shared_dataset(Arguments&&... arguments) {
  return std::make_shared<Source>(std::forward<Arguments>(arguments)...);
}

// The rows of a tensor.
struct TensorDataset : Dataset<TensorDataset, TensorExample> {
  explicit TensorDataset(Tensor rows) : tensor(std::move(rows)) {}
  explicit TensorDataset(const std::vector<Tensor>& rows) : tensor(stack(rows)) {}

  TensorExample get(size_t index) override { return tensor[static_cast<int64_t>(index)]; }
  std::optional<size_t> size() const override { return tensor.size(0); }

  Tensor tensor;
};

}  // namespace datasets

using datasets::BatchDataset;
using datasets::Dataset;

}  // namespace tarry::data
