// Pooling as modules and as functions. tarry/pooling.h has the shapes.
//
//   nn::MaxPool2d pool(nn::MaxPool2dOptions(3).stride(2).padding(1));
//   tarry::Tensor means = F::adaptive_avg_pool2d(pool(images), F::AdaptiveAvgPool2dFuncOptions(1));
#pragma once

#include <tarry/nn/spatial.h>

namespace tarry::nn {

template <size_t D>
struct MaxPoolOptions {
  MaxPoolOptions(ExpandingArray<D> kernel_size) : kernel_size_(kernel_size), stride_(kernel_size) {}

  TARRY_ARG(ExpandingArray<D>, kernel_size);
  TARRY_ARG(ExpandingArray<D>, stride);
  TARRY_ARG(ExpandingArray<D>, padding) = 0;
  TARRY_ARG(ExpandingArray<D>, dilation) = 1;
  TARRY_ARG(bool, ceil_mode) = false;
};

template <size_t D>
struct AvgPoolOptions {
  AvgPoolOptions(ExpandingArray<D> kernel_size) : kernel_size_(kernel_size), stride_(kernel_size) {}

  TARRY_ARG(ExpandingArray<D>, kernel_size);
  TARRY_ARG(ExpandingArray<D>, stride);
  TARRY_ARG(ExpandingArray<D>, padding) = 0;
  TARRY_ARG(bool, ceil_mode) = false;
  TARRY_ARG(bool, count_include_pad) = true;
  // As in LibTorch, only pools over two or three dimensions use it.
  TARRY_ARG(std::optional<int64_t>, divisor_override);
};

// A size that is left empty is the input's.
template <size_t D>
using AdaptiveSizes =
    std::conditional_t<D == 1, ExpandingArray<1>, ExpandingArrayWithOptionalElem<D>>;

template <size_t D>
struct AdaptivePoolOptions {
  AdaptivePoolOptions(AdaptiveSizes<D> output_size) : output_size_(output_size) {}

  TARRY_ARG(AdaptiveSizes<D>, output_size);
};

using MaxPool1dOptions = MaxPoolOptions<1>;
using MaxPool2dOptions = MaxPoolOptions<2>;
using MaxPool3dOptions = MaxPoolOptions<3>;
using AvgPool1dOptions = AvgPoolOptions<1>;
using AvgPool2dOptions = AvgPoolOptions<2>;
using AvgPool3dOptions = AvgPoolOptions<3>;
using AdaptiveMaxPool1dOptions = AdaptivePoolOptions<1>;
using AdaptiveMaxPool2dOptions = AdaptivePoolOptions<2>;
using AdaptiveMaxPool3dOptions = AdaptivePoolOptions<3>;
using AdaptiveAvgPool1dOptions = AdaptivePoolOptions<1>;
using AdaptiveAvgPool2dOptions = AdaptivePoolOptions<2>;
using AdaptiveAvgPool3dOptions = AdaptivePoolOptions<3>;

template <size_t D>
class MaxPoolNd : public BuiltInLayer {
 public:
  MaxPoolNd(ExpandingArray<D> kernel_size) : MaxPoolNd(MaxPoolOptions<D>(kernel_size)) {}
  explicit MaxPoolNd(const MaxPoolOptions<D>& pool_options);

  Tensor forward(const Tensor& input);
  std::tuple<Tensor, Tensor> forward_with_indices(const Tensor& input);

  MaxPoolOptions<D> options;

 private:
  std::string settings() const override;
};
TARRY_SPATIAL_MODULES(MaxPool);

template <size_t D>
class AvgPoolNd : public BuiltInLayer {
 public:
  AvgPoolNd(ExpandingArray<D> kernel_size) : AvgPoolNd(AvgPoolOptions<D>(kernel_size)) {}
  explicit AvgPoolNd(const AvgPoolOptions<D>& pool_options);

  Tensor forward(const Tensor& input);

  AvgPoolOptions<D> options;

 private:
  std::string settings() const override;
};
TARRY_SPATIAL_MODULES(AvgPool);

template <size_t D>
class AdaptiveMaxPoolNd : public BuiltInLayer {
 public:
  AdaptiveMaxPoolNd(AdaptiveSizes<D> output_size)
      : AdaptiveMaxPoolNd(AdaptivePoolOptions<D>(output_size)) {}
  explicit AdaptiveMaxPoolNd(const AdaptivePoolOptions<D>& pool_options);

  Tensor forward(const Tensor& input);
  std::tuple<Tensor, Tensor> forward_with_indices(const Tensor& input);

  AdaptivePoolOptions<D> options;

 private:
  std::string settings() const override;
};
TARRY_SPATIAL_MODULES(AdaptiveMaxPool);

template <size_t D>
class AdaptiveAvgPoolNd : public BuiltInLayer {
 public:
  AdaptiveAvgPoolNd(AdaptiveSizes<D> output_size)
      : AdaptiveAvgPoolNd(AdaptivePoolOptions<D>(output_size)) {}
  explicit AdaptiveAvgPoolNd(const AdaptivePoolOptions<D>& pool_options);

  Tensor forward(const Tensor& input);

  AdaptivePoolOptions<D> options;

 private:
  std::string settings() const override;
};
TARRY_SPATIAL_MODULES(AdaptiveAvgPool);

namespace functional {

using MaxPool1dFuncOptions = MaxPool1dOptions;
using MaxPool2dFuncOptions = MaxPool2dOptions;
using MaxPool3dFuncOptions = MaxPool3dOptions;
using AvgPool1dFuncOptions = AvgPool1dOptions;
using AvgPool2dFuncOptions = AvgPool2dOptions;
using AvgPool3dFuncOptions = AvgPool3dOptions;
using AdaptiveMaxPool1dFuncOptions = AdaptiveMaxPool1dOptions;
using AdaptiveMaxPool2dFuncOptions = AdaptiveMaxPool2dOptions;
using AdaptiveMaxPool3dFuncOptions = AdaptiveMaxPool3dOptions;
using AdaptiveAvgPool1dFuncOptions = AdaptiveAvgPool1dOptions;
using AdaptiveAvgPool2dFuncOptions = AdaptiveAvgPool2dOptions;
using AdaptiveAvgPool3dFuncOptions = AdaptiveAvgPool3dOptions;

Tensor max_pool1d(const Tensor& input, const MaxPool1dFuncOptions& options);
Tensor max_pool2d(const Tensor& input, const MaxPool2dFuncOptions& options);
Tensor max_pool3d(const Tensor& input, const MaxPool3dFuncOptions& options);

std::tuple<Tensor, Tensor> max_pool1d_with_indices(const Tensor& input,
                                                   const MaxPool1dFuncOptions& options);
std::tuple<Tensor, Tensor> max_pool2d_with_indices(const Tensor& input,
                                                   const MaxPool2dFuncOptions& options);
std::tuple<Tensor, Tensor> max_pool3d_with_indices(const Tensor& input,
                                                   const MaxPool3dFuncOptions& options);

Tensor avg_pool1d(const Tensor& input, const AvgPool1dFuncOptions& options);
Tensor avg_pool2d(const Tensor& input, const AvgPool2dFuncOptions& options);
Tensor avg_pool3d(const Tensor& input, const AvgPool3dFuncOptions& options);

Tensor adaptive_max_pool1d(const Tensor& input, const AdaptiveMaxPool1dFuncOptions& options);
Tensor adaptive_max_pool2d(const Tensor& input, const AdaptiveMaxPool2dFuncOptions& options);
Tensor adaptive_max_pool3d(const Tensor& input, const AdaptiveMaxPool3dFuncOptions& options);

std::tuple<Tensor, Tensor> adaptive_max_pool1d_with_indices(
    const Tensor& input, const AdaptiveMaxPool1dFuncOptions& options);
std::tuple<Tensor, Tensor> adaptive_max_pool2d_with_indices(
    const Tensor& input, const AdaptiveMaxPool2dFuncOptions& options);
std::tuple<Tensor, Tensor> adaptive_max_pool3d_with_indices(
    const Tensor& input, const AdaptiveMaxPool3dFuncOptions& options);

Tensor adaptive_avg_pool1d(const Tensor& input, const AdaptiveAvgPool1dFuncOptions& options);
Tensor adaptive_avg_pool2d(const Tensor& input, const AdaptiveAvgPool2dFuncOptions& options);
Tensor adaptive_avg_pool3d(const Tensor& input, const AdaptiveAvgPool3dFuncOptions& options);

}  // namespace functional
}  // namespace tarry::nn
