#include <tarry/nn/conv.h>

#include <tarry/convolution.h>
#include <tarry/nn/any_module.h>
#include <tarry/nn/init.h>
#include <tarry/shape.h>
#include <tarry/small_vector.h>

#include <cmath>

#include "core/nn/spatial.h"
#include "core/ops/windows.h"

namespace tarry::nn {
namespace {

template <typename Padding>
using Conv = Tensor (*)(const Tensor&, const Tensor&, const std::optional<Tensor>&, IntArrayRef,
                        Padding, IntArrayRef, int64_t);

template <size_t D, typename Padding>
constexpr Conv<Padding> kConv = for_dims<D, Conv<Padding>, Conv<Padding>, Conv<Padding>>(
    tarry::conv1d, tarry::conv2d, tarry::conv3d);

template <size_t D>
constexpr auto kConvTranspose = for_dims<D>(tarry::conv_transpose1d, tarry::conv_transpose2d,
                                            tarry::conv_transpose3d);

template <size_t D>
std::string_view padding_name(const detail::conv_padding_t<D>& padding) {
  return std::holds_alternative<enumtype::kSame>(padding) ? "same" : "valid";
}

// `options` are those of the module or of the function.
template <size_t D, typename Options>
Tensor convolve(const Tensor& input, const Tensor& weight, const Tensor& bias,
                const Options& options) {
  if (const auto* sizes = std::get_if<ExpandingArray<D>>(&options.padding())) {
    return kConv<D, IntArrayRef>(input, weight, bias, options.stride(), *sizes, options.dilation(),
                                 options.groups());
  }
  return kConv<D, std::string_view>(input, weight, bias, options.stride(),
                                    padding_name<D>(options.padding()), options.dilation(),
                                    options.groups());
}

template <size_t D>
Tensor convolve_transposed(const Tensor& input, const Tensor& weight,
                           const functional::ConvTransposeFuncOptions<D>& options) {
  return kConvTranspose<D>(input, weight, options.bias(), options.stride(), options.padding(),
                           options.output_padding(), options.groups(), options.dilation());
}

template <size_t D>
bool is_all(const ExpandingArray<D>& array, int64_t value) {
  return *array == *ExpandingArray<D>(value);
}

template <typename Options>
int64_t reach_of(const Options& options, size_t dim) {
  return (*options.dilation())[dim] * ((*options.kernel_size())[dim] - 1);
}

// The input, with the padding that the convolution would have filled with zeros.
template <size_t D>
Tensor padded(const Tensor& input, const ConvOptions<D>& options) {
  constexpr std::string_view kModes[] = {"constant", "reflect", "replicate", "circular"};
  const auto* given = std::get_if<ExpandingArray<D>>(&options.padding());
  const bool is_same = std::holds_alternative<enumtype::kSame>(options.padding());
  DimVector sizes;
  for (size_t dim = D; dim-- > 0;) {
    const int64_t total = is_same ? reach_of(options, dim) : (given ? 2 * (**given)[dim] : 0);
    sizes.append({total / 2, total - total / 2});
  }
  return tarry::pad(input, sizes, kModes[options.padding_mode().index()]);
}

template <size_t D>
ExpandingArray<D> output_padding_for(IntArrayRef output_size, const Tensor& input,
                                     const ConvTransposeOptions<D>& options) {
  if (output_size.size() != D && output_size.size() != D + 2) {
    fail(core::call_name(), "the output size {} must have {} or {} values",
         ir::to_string(output_size), D, D + 2);
  }
  const IntArrayRef sizes = core::image_sizes(input, D);
  ExpandingArray<D> padding = 0;
  for (size_t dim = 0; dim < D; ++dim) {
    const int64_t stride = (*options.stride())[dim];
    const int64_t least =
        (sizes[dim] - 1) * stride + reach_of(options, dim) + 1 - 2 * (*options.padding())[dim];
    const int64_t wanted = output_size[output_size.size() - D + dim];
    if (wanted < least || wanted >= least + stride) {
      fail(core::call_name(), "an input size of {} gives an output size in [{}, {}], and not {}",
           sizes[dim], least, least + stride - 1, wanted);
    }
    (*padding)[dim] = wanted - least;
  }
  return padding;
}

// Settings after the stride are printed unless they have their defaults.
template <size_t D>
std::string unless_all(const char* name, const ExpandingArray<D>& array, int64_t value) {
  return is_all(array, value) ? "" : streamed(", ", name, '=', array);
}

template <typename Options>
std::string conv_settings(const Options& options, const std::string& padding,
                          const std::string& output_padding = "") {
  std::string text =
      streamed(options.in_channels(), ", ", options.out_channels(),
               ", kernel_size=", options.kernel_size(), ", stride=", options.stride(), padding,
               unless_all("dilation", options.dilation(), 1), output_padding);
  if (options.groups() != 1) text += streamed(", groups=", options.groups());
  if (!options.bias()) text += ", bias=false";
  if (!std::holds_alternative<enumtype::kZeros>(options.padding_mode())) {
    text += ", padding_mode=" + enumtype::get_enum_name(options.padding_mode());
  }
  return text;
}

template <typename Options>
std::string window_settings(const Options& options) {
  return streamed("kernel_size=", options.kernel_size(), ", dilation=", options.dilation(),
                  ", padding=", options.padding(), ", stride=", options.stride());
}

template <typename Options>
std::optional<int64_t> biases_of(const Options& options) {
  return options.bias() ? std::optional(options.out_channels()) : std::nullopt;
}

}  // namespace

void ConvBase::add_parameters(int64_t rows, int64_t columns, int64_t groups,
                              IntArrayRef kernel_size, std::optional<int64_t> biases) {
  if (std::min({rows, columns, groups}) < 1 || rows % groups != 0 || columns % groups != 0) {
    fail(kind(), "the channels, {} and {}, must be positive multiples of groups={}", rows, columns,
         groups);
  }
  DimVector sizes = {rows, columns / groups};
  sizes.append(kernel_size);
  weight = add_parameter("weight", sizes);
  bias = add_parameter("bias", biases.value_or(0), biases.has_value());
  reset_parameters();
}

void ConvBase::reset_parameters() {
  LAYER_CALL();
  const int64_t fan_in = ir::numel(weight.sizes().slice(1));
  const double bound = fan_in > 0 ? 1 / std::sqrt(fan_in) : 0;
  init::uniform_(weight, -bound, bound);
  if (bias.defined()) init::uniform_(bias, -bound, bound);
}

template <size_t D>
ConvNd<D>::ConvNd(const ConvOptions<D>& conv_options)
    : ConvBase(TARRY_SPATIAL_KIND("Conv")), options(conv_options) {
  LAYER_CALL();
  ConvNd::reset();
}

template <size_t D>
void ConvNd<D>::reset() {
  if (std::holds_alternative<enumtype::kSame>(options.padding()) && !is_all(options.stride(), 1)) {
    fail(kind(), "kSame padding needs stride 1, not {}", streamed(options.stride()));
  }
  add_parameters(options.out_channels(), options.in_channels(), options.groups(),
                 options.kernel_size(), biases_of(options));
}

template <size_t D>
Tensor ConvNd<D>::forward(const Tensor& input) {
  LAYER_CALL();
  if (std::holds_alternative<enumtype::kZeros>(options.padding_mode())) {
    return convolve<D>(input, weight, bias, options);
  }
  return convolve<D>(padded(input, options), weight, bias, ConvOptions<D>(options).padding(0));
}

template <size_t D>
std::string ConvNd<D>::settings() const {
  const auto* sizes = std::get_if<ExpandingArray<D>>(&options.padding());
  return conv_settings(options,
                       sizes ? unless_all("padding", *sizes, 0)
                             : streamed(", padding='", padding_name<D>(options.padding()), '\''));
}

TARRY_INSTANTIATE_SPATIAL(ConvNd);

template <size_t D>
ConvTransposeNd<D>::ConvTransposeNd(const ConvTransposeOptions<D>& conv_options)
    : ConvBase(TARRY_SPATIAL_KIND("ConvTranspose")), options(conv_options) {
  LAYER_CALL();
  ConvTransposeNd::reset();
}

template <size_t D>
void ConvTransposeNd<D>::reset() {
  add_parameters(options.in_channels(), options.out_channels(), options.groups(),
                 options.kernel_size(), biases_of(options));
}

template <size_t D>
Tensor ConvTransposeNd<D>::forward(const Tensor& input,
                                   const std::optional<IntArrayRef>& output_size) {
  LAYER_CALL();
  if (!std::holds_alternative<enumtype::kZeros>(options.padding_mode())) {
    fail(kind(), "the padding mode is {}, but must be kZeros",
         enumtype::get_enum_name(options.padding_mode()));
  }
  const ExpandingArray<D> output_padding =
      output_size ? output_padding_for(*output_size, input, options) : options.output_padding();
  return kConvTranspose<D>(input, weight, bias, options.stride(), options.padding(), output_padding,
                           options.groups(), options.dilation());
}

template <size_t D>
std::string ConvTransposeNd<D>::settings() const {
  return conv_settings(options, unless_all("padding", options.padding(), 0),
                       unless_all("output_padding", options.output_padding(), 0));
}

template <size_t D>
std::vector<DefaultArgument> ConvTransposeNd<D>::forward_defaults() const {
  return {{1, AnyValue(std::optional<IntArrayRef>())}};
}

TARRY_INSTANTIATE_SPATIAL(ConvTransposeNd);

Tensor UnfoldImpl::forward(const Tensor& input) {
  LAYER_CALL();
  return functional::unfold(input, options);
}

std::string UnfoldImpl::settings() const { return window_settings(options); }

Tensor FoldImpl::forward(const Tensor& input) {
  LAYER_CALL();
  return functional::fold(input, options);
}

std::string FoldImpl::settings() const {
  return streamed("output_size=", options.output_size(), ", ", window_settings(options));
}

namespace functional {

Tensor conv1d(const Tensor& input, const Tensor& weight, const Conv1dFuncOptions& options) {
  TARRY_CALL("conv1d");
  return convolve<1>(input, weight, options.bias(), options);
}

Tensor conv2d(const Tensor& input, const Tensor& weight, const Conv2dFuncOptions& options) {
  TARRY_CALL("conv2d");
  return convolve<2>(input, weight, options.bias(), options);
}

Tensor conv3d(const Tensor& input, const Tensor& weight, const Conv3dFuncOptions& options) {
  TARRY_CALL("conv3d");
  return convolve<3>(input, weight, options.bias(), options);
}

Tensor conv_transpose1d(const Tensor& input, const Tensor& weight,
                        const ConvTranspose1dFuncOptions& options) {
  TARRY_CALL("conv_transpose1d");
  return convolve_transposed(input, weight, options);
}

Tensor conv_transpose2d(const Tensor& input, const Tensor& weight,
                        const ConvTranspose2dFuncOptions& options) {
  TARRY_CALL("conv_transpose2d");
  return convolve_transposed(input, weight, options);
}

Tensor conv_transpose3d(const Tensor& input, const Tensor& weight,
                        const ConvTranspose3dFuncOptions& options) {
  TARRY_CALL("conv_transpose3d");
  return convolve_transposed(input, weight, options);
}

Tensor unfold(const Tensor& input, const UnfoldFuncOptions& options) {
  TARRY_CALL("unfold");
  core::check_dims_at_least(input, 4);
  return im2col(input, options.kernel_size(), options.dilation(), options.padding(),
                options.stride());
}

Tensor fold(const Tensor& input, const FoldFuncOptions& options) {
  TARRY_CALL("fold");
  return col2im(input, options.output_size(), options.kernel_size(), options.dilation(),
                options.padding(), options.stride());
}

}  // namespace functional
}  // namespace tarry::nn
