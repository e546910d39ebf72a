// One item of a dataset, or a batch of them.
//
//   data::Example<> example = {image, label};
//   data::TensorExample unlabelled = image;
#pragma once

#include <tarry/tensor.h>

namespace tarry::data {
namespace example {
using NoTarget = void;
}

template <typename Data = Tensor, typename Target = Tensor>
struct Example {
  using DataType = Data;
  using TargetType = Target;

  Example() = default;
  Example(Data input, Target answer) : data(std::move(input)), target(std::move(answer)) {}

  Data data;
  Target target;
};

template <typename Data>
struct Example<Data, example::NoTarget> {
  using DataType = Data;
  using TargetType = example::NoTarget;

  Example() = default;
  Example(Data input) : data(std::move(input)) {}
  operator Data&() { return data; }
  operator const Data&() const { return data; }

  Data data;
};

using TensorExample = Example<Tensor, example::NoTarget>;

}  // namespace tarry::data
