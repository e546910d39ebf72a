#include <tarry/nn/pooling.h>

#include <tarry/pooling.h>

#include "core/nn/spatial.h"
#include "core/ops/windows.h"

namespace tarry::nn {
namespace {

template <size_t D>
std::tuple<Tensor, Tensor> max_pool(const Tensor& input, const MaxPoolOptions<D>& options) {
  return for_dims<D>(max_pool1d_with_indices, max_pool2d_with_indices, max_pool3d_with_indices)(
      input, options.kernel_size(), options.stride(), options.padding(), options.dilation(),
      options.ceil_mode());
}

template <size_t D>
Tensor avg_pool(const Tensor& input, const AvgPoolOptions<D>& options) {
  const auto pool = [&](auto... divisor) {
    return for_dims<D>(avg_pool1d, avg_pool2d, avg_pool3d)(
        input, options.kernel_size(), options.stride(), options.padding(), options.ceil_mode(),
        options.count_include_pad(), divisor...);
  };
  if constexpr (D == 1) {
    return pool();
  } else {
    return pool(options.divisor_override());
  }
}

template <size_t D>
DimVector output_size_for(const Tensor& input, const AdaptivePoolOptions<D>& options) {
  DimVector sizes(core::image_sizes(input, D));
  for (size_t i = 0; i < D; ++i) {
    sizes[i] = std::optional<int64_t>((*options.output_size())[i]).value_or(sizes[i]);
  }
  return sizes;
}

template <size_t D>
std::tuple<Tensor, Tensor> adaptive_max_pool(const Tensor& input,
                                             const AdaptivePoolOptions<D>& options) {
  return for_dims<D>(adaptive_max_pool1d, adaptive_max_pool2d, adaptive_max_pool3d)(
      input, output_size_for(input, options));
}

template <size_t D>
Tensor adaptive_avg_pool(const Tensor& input, const AdaptivePoolOptions<D>& options) {
  return for_dims<D>(adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d)(
      input, output_size_for(input, options));
}

}  // namespace

template <size_t D>
MaxPoolNd<D>::MaxPoolNd(const MaxPoolOptions<D>& pool_options)
    : BuiltInLayer(TARRY_SPATIAL_KIND("MaxPool")), options(pool_options) {}

template <size_t D>
Tensor MaxPoolNd<D>::forward(const Tensor& input) {
  LAYER_CALL();
  return std::get<0>(max_pool(input, options));
}

template <size_t D>
std::tuple<Tensor, Tensor> MaxPoolNd<D>::forward_with_indices(const Tensor& input) {
  LAYER_CALL();
  return max_pool(input, options);
}

template <size_t D>
std::string MaxPoolNd<D>::settings() const {
  return streamed("kernel_size=", options.kernel_size(), ", stride=", options.stride(),
                  ", padding=", options.padding(), ", dilation=", options.dilation(),
                  ", ceil_mode=", options.ceil_mode());
}

TARRY_INSTANTIATE_SPATIAL(MaxPoolNd);

template <size_t D>
AvgPoolNd<D>::AvgPoolNd(const AvgPoolOptions<D>& pool_options)
    : BuiltInLayer(TARRY_SPATIAL_KIND("AvgPool")), options(pool_options) {}

template <size_t D>
Tensor AvgPoolNd<D>::forward(const Tensor& input) {
  LAYER_CALL();
  return avg_pool(input, options);
}

template <size_t D>
std::string AvgPoolNd<D>::settings() const {
  return streamed("kernel_size=", options.kernel_size(), ", stride=", options.stride(),
                  ", padding=", options.padding());
}

TARRY_INSTANTIATE_SPATIAL(AvgPoolNd);

template <size_t D>
AdaptiveMaxPoolNd<D>::AdaptiveMaxPoolNd(const AdaptivePoolOptions<D>& pool_options)
    : BuiltInLayer(TARRY_SPATIAL_KIND("AdaptiveMaxPool")), options(pool_options) {}

template <size_t D>
Tensor AdaptiveMaxPoolNd<D>::forward(const Tensor& input) {
  LAYER_CALL();
  return std::get<0>(adaptive_max_pool(input, options));
}

template <size_t D>
std::tuple<Tensor, Tensor> AdaptiveMaxPoolNd<D>::forward_with_indices(const Tensor& input) {
  LAYER_CALL();
  return adaptive_max_pool(input, options);
}

template <size_t D>
std::string AdaptiveMaxPoolNd<D>::settings() const {
  return streamed("output_size=", options.output_size());
}

TARRY_INSTANTIATE_SPATIAL(AdaptiveMaxPoolNd);

template <size_t D>
AdaptiveAvgPoolNd<D>::AdaptiveAvgPoolNd(const AdaptivePoolOptions<D>& pool_options)
    : BuiltInLayer(TARRY_SPATIAL_KIND("AdaptiveAvgPool")), options(pool_options) {}

template <size_t D>
Tensor AdaptiveAvgPoolNd<D>::forward(const Tensor& input) {
  LAYER_CALL();
  return adaptive_avg_pool(input, options);
}

template <size_t D>
std::string AdaptiveAvgPoolNd<D>::settings() const {
  return streamed("output_size=", options.output_size());
}

TARRY_INSTANTIATE_SPATIAL(AdaptiveAvgPoolNd);

namespace functional {

Tensor max_pool1d(const Tensor& input, const MaxPool1dFuncOptions& options) {
  TARRY_CALL("max_pool1d");
  return std::get<0>(max_pool(input, options));
}

Tensor max_pool2d(const Tensor& input, const MaxPool2dFuncOptions& options) {
  TARRY_CALL("max_pool2d");
  return std::get<0>(max_pool(input, options));
}

Tensor max_pool3d(const Tensor& input, const MaxPool3dFuncOptions& options) {
  TARRY_CALL("max_pool3d");
  return std::get<0>(max_pool(input, options));
}

std::tuple<Tensor, Tensor> max_pool1d_with_indices(const Tensor& input,
                                                   const MaxPool1dFuncOptions& options) {
  TARRY_CALL("max_pool1d_with_indices");
  return max_pool(input, options);
}

std::tuple<Tensor, Tensor> max_pool2d_with_indices(const Tensor& input,
                                                   const MaxPool2dFuncOptions& options) {
  TARRY_CALL("max_pool2d_with_indices");
  return max_pool(input, options);
}

std::tuple<Tensor, Tensor> max_pool3d_with_indices(const Tensor& input,
                                                   const MaxPool3dFuncOptions& options) {
  TARRY_CALL("max_pool3d_with_indices");
  return max_pool(input, options);
}

Tensor avg_pool1d(const Tensor& input, const AvgPool1dFuncOptions& options) {
  TARRY_CALL("avg_pool1d");
  return avg_pool(input, options);
}

Tensor avg_pool2d(const Tensor& input, const AvgPool2dFuncOptions& options) {
  TARRY_CALL("avg_pool2d");
  return avg_pool(input, options);
}

Tensor avg_pool3d(const Tensor& input, const AvgPool3dFuncOptions& options) {
  TARRY_CALL("avg_pool3d");
  return avg_pool(input, options);
}

Tensor adaptive_max_pool1d(const Tensor& input, const AdaptiveMaxPool1dFuncOptions& options) {
  TARRY_CALL("adaptive_max_pool1d");
  return std::get<0>(adaptive_max_pool(input, options));
}

Tensor adaptive_max_pool2d(const Tensor& input, const AdaptiveMaxPool2dFuncOptions& options) {
  TARRY_CALL("adaptive_max_pool2d");
  return std::get<0>(adaptive_max_pool(input, options));
}

Tensor adaptive_max_pool3d(const Tensor& input, const AdaptiveMaxPool3dFuncOptions& options) {
  TARRY_CALL("adaptive_max_pool3d");
  return std::get<0>(adaptive_max_pool(input, options));
}

std::tuple<Tensor, Tensor> adaptive_max_pool1d_with_indices(
    const Tensor& input, const AdaptiveMaxPool1dFuncOptions& options) {
  TARRY_CALL("adaptive_max_pool1d_with_indices");
  return adaptive_max_pool(input, options);
}

std::tuple<Tensor, Tensor> adaptive_max_pool2d_with_indices(
    const Tensor& input, const AdaptiveMaxPool2dFuncOptions& options) {
  TARRY_CALL("adaptive_max_pool2d_with_indices");
  return adaptive_max_pool(input, options);
}

std::tuple<Tensor, Tensor> adaptive_max_pool3d_with_indices(
    const Tensor& input, const AdaptiveMaxPool3dFuncOptions& options) {
  TARRY_CALL("adaptive_max_pool3d_with_indices");
  return adaptive_max_pool(input, options);
}

Tensor adaptive_avg_pool1d(const Tensor& input, const AdaptiveAvgPool1dFuncOptions& options) {
  TARRY_CALL("adaptive_avg_pool1d");
  return adaptive_avg_pool(input, options);
}

Tensor adaptive_avg_pool2d(const Tensor& input, const AdaptiveAvgPool2dFuncOptions& options) {
  TARRY_CALL("adaptive_avg_pool2d");
  return adaptive_avg_pool(input, options);
}

Tensor adaptive_avg_pool3d(const Tensor& input, const AdaptiveAvgPool3dFuncOptions& options) {
  TARRY_CALL("adaptive_avg_pool3d");
  return adaptive_avg_pool(input, options);
}

}  // namespace functional
}  // namespace tarry::nn
