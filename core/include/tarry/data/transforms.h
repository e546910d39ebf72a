// What Dataset::map() applies to each example, or to each batch.
//
//   auto batches = dataset.map(transforms::Normalize<>(0.5, 0.25)).map(transforms::Stack<>());
#pragma once

#include <typeinfo>

#include <tarry/data/example.h>

namespace tarry::data {
namespace detail {

// As stack(), but it records no op for each piece where it can do without.
Tensor collate(TensorList pieces);

// f32[channels, 1, 1].
Tensor per_channel(ArrayRef<double> values);
// (input - mean) / stddev, on the device of the input.
Tensor normalize(const Tensor& input, const Tensor& mean, const Tensor& stddev);
// The same for each, as a few ops in all where the inputs are alike.
std::vector<Tensor> normalize_each(TensorList inputs, const Tensor& mean, const Tensor& stddev);

template <typename Item>
std::vector<Tensor> take_all(std::vector<Item>& items, Tensor Item::*field) {
  std::vector<Tensor> tensors;
  tensors.reserve(items.size());
  for (Item& item : items) tensors.push_back(std::move(item.*field));
  return tensors;
}

}  // namespace detail

namespace transforms {

template <typename InputBatch, typename OutputBatch>
class BatchTransform {
 public:
  using InputBatchType = InputBatch;
  using OutputBatchType = OutputBatch;

  virtual ~BatchTransform() = default;
  virtual OutputBatch apply_batch(InputBatch batch) = 0;
};

template <typename Input, typename Output>
class Transform : public BatchTransform<std::vector<Input>, std::vector<Output>> {
 public:
  using InputType = Input;
  using OutputType = Output;

  virtual Output apply(Input input) = 0;

  std::vector<Output> apply_batch(std::vector<Input> batch) override {
    std::vector<Output> outputs;
    outputs.reserve(batch.size());
    for (auto&& input : batch) outputs.push_back(apply(std::move(input)));
    return outputs;
  }
};

// Changes the data of each example, and leaves its target.
template <typename Target = Tensor>
class TensorTransform : public Transform<Example<Tensor, Target>, Example<Tensor, Target>> {
 public:
  using E = Example<Tensor, Target>;

  virtual Tensor operator()(Tensor input) = 0;

  E apply(E example) override {
    example.data = (*this)(std::move(example.data));
    return example;
  }
};

// ---- The three above, made from a function.

template <typename Input, typename Output = Input>
class BatchLambda : public BatchTransform<Input, Output> {
 public:
  using FunctionType = std::function<Output(Input)>;

  explicit BatchLambda(FunctionType function) : function_(std::move(function)) {}
  Output apply_batch(Input batch) override { return function_(std::move(batch)); }

 private:
  FunctionType function_;
};

template <typename Input, typename Output = Input>
class Lambda : public Transform<Input, Output> {
 public:
  using FunctionType = std::function<Output(Input)>;

  explicit Lambda(FunctionType function) : function_(std::move(function)) {}
  Output apply(Input input) override { return function_(std::move(input)); }

 private:
  FunctionType function_;
};

template <typename Target = Tensor>
class TensorLambda : public TensorTransform<Target> {
 public:
  using FunctionType = std::function<Tensor(Tensor)>;

  explicit TensorLambda(FunctionType function) : function_(std::move(function)) {}
  Tensor operator()(Tensor input) override { return function_(std::move(input)); }

 private:
  FunctionType function_;
};

// Takes one mean and one deviation, or one of each for every channel of an image.
template <typename Target = Tensor>
struct Normalize : TensorTransform<Target> {
  using E = Example<Tensor, Target>;

  Normalize(ArrayRef<double> means, ArrayRef<double> deviations)
      : mean(detail::per_channel(means)), stddev(detail::per_channel(deviations)) {}

  Tensor operator()(Tensor input) override { return detail::normalize(input, mean, stddev); }

  std::vector<E> apply_batch(std::vector<E> batch) override {
    // A subclass may have more to do for each example.
    if (typeid(*this) != typeid(Normalize)) return Transform<E, E>::apply_batch(std::move(batch));
    auto normalized = detail::normalize_each(detail::take_all(batch, &E::data), mean, stddev);
    for (size_t i = 0; i < batch.size(); ++i) batch[i].data = std::move(normalized[i]);
    return batch;
  }

  Tensor mean;
  Tensor stddev;
};

// ---- From many examples to one.

template <typename T, typename Batch = std::vector<T>>
using Collation = BatchTransform<Batch, T>;

template <typename T, typename Batch = std::vector<T>>
using Collate = BatchLambda<Batch, T>;

template <typename T = Example<>>
struct Stack;

template <>
struct Stack<Example<>> : Collation<Example<>> {
  Example<> apply_batch(std::vector<Example<>> batch) override {
    return {detail::collate(detail::take_all(batch, &Example<>::data)),
            detail::collate(detail::take_all(batch, &Example<>::target))};
  }
};

template <>
struct Stack<TensorExample> : Collation<TensorExample> {
  TensorExample apply_batch(std::vector<TensorExample> batch) override {
    return detail::collate(detail::take_all(batch, &TensorExample::data));
  }
};

}  // namespace transforms
}  // namespace tarry::data
