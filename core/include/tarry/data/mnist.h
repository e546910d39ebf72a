// MNIST, or any dataset in its format, such as Fashion-MNIST.
//
//   data::datasets::MNIST test("data", data::datasets::MNIST::Mode::kTest);
#pragma once

#include <string>

#include <tarry/data/datasets.h>

namespace tarry::data::datasets {

class MNIST : public Dataset<MNIST> {
 public:
  enum class Mode : uint8_t { kTrain, kTest };

  // `root` holds train-images-idx3-ubyte and train-labels-idx1-ubyte, or the two that start with
  // t10k, uncompressed. They may have any number of images, of any size.
  explicit MNIST(const std::string& root, Mode mode = Mode::kTrain);

  Example<> get(size_t index) override;
  std::optional<size_t> size() const override { return images_.size(0); }
  bool is_train() const { return mode_ == Mode::kTrain; }

  // f32[count, 1, 28, 28], from 0 to 1, and i64[count]. Both are on the CPU.
  const Tensor& images() const { return images_; }
  const Tensor& targets() const { return targets_; }

 private:
  Mode mode_;
  Tensor images_;
  Tensor targets_;
};

}  // namespace tarry::data::datasets
