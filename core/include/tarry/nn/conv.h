// Convolutions as modules and as functions. tarry/convolution.h has the shapes.
//
//   nn::Conv2d conv(nn::Conv2dOptions(3, 16, /*kernel_size=*/3).padding(tarry::kSame));
//   nn::ConvTranspose2d up(nn::ConvTranspose2dOptions(16, 3, 4).stride(2).padding(1));
//   tarry::Tensor doubled = up(conv(images));
#pragma once

#include <tarry/nn/spatial.h>

namespace tarry::nn {
namespace detail {

using conv_padding_mode_t =
    std::variant<enumtype::kZeros, enumtype::kReflect, enumtype::kReplicate, enumtype::kCircular>;
template <size_t D>
using conv_padding_t = std::variant<ExpandingArray<D>, enumtype::kValid, enumtype::kSame>;

}  // namespace detail

template <size_t D>
struct ConvOptions {
  using padding_mode_t = detail::conv_padding_mode_t;
  using padding_t = detail::conv_padding_t<D>;

  ConvOptions(int64_t in_channels, int64_t out_channels, ExpandingArray<D> kernel_size)
      : in_channels_(in_channels), out_channels_(out_channels), kernel_size_(kernel_size) {}

  auto& padding(std::initializer_list<int64_t> sizes) { return padding(ExpandingArray<D>(sizes)); }

  TARRY_ARG(int64_t, in_channels);
  TARRY_ARG(int64_t, out_channels);
  TARRY_ARG(ExpandingArray<D>, kernel_size);
  TARRY_ARG(ExpandingArray<D>, stride) = 1;
  TARRY_ARG(padding_t, padding) = 0;
  TARRY_ARG(ExpandingArray<D>, dilation) = 1;
  TARRY_ARG(int64_t, groups) = 1;
  TARRY_ARG(bool, bias) = true;
  TARRY_ARG(padding_mode_t, padding_mode) = kZeros;
};
using Conv1dOptions = ConvOptions<1>;
using Conv2dOptions = ConvOptions<2>;
using Conv3dOptions = ConvOptions<3>;

template <size_t D>
struct ConvTransposeOptions {
  using padding_mode_t = detail::conv_padding_mode_t;

  ConvTransposeOptions(int64_t in_channels, int64_t out_channels, ExpandingArray<D> kernel_size)
      : in_channels_(in_channels), out_channels_(out_channels), kernel_size_(kernel_size) {}

  TARRY_ARG(int64_t, in_channels);
  TARRY_ARG(int64_t, out_channels);
  TARRY_ARG(ExpandingArray<D>, kernel_size);
  TARRY_ARG(ExpandingArray<D>, stride) = 1;
  TARRY_ARG(ExpandingArray<D>, padding) = 0;
  TARRY_ARG(ExpandingArray<D>, output_padding) = 0;
  TARRY_ARG(ExpandingArray<D>, dilation) = 1;
  TARRY_ARG(int64_t, groups) = 1;
  TARRY_ARG(bool, bias) = true;
  // As in LibTorch, forward() refuses any other.
  TARRY_ARG(padding_mode_t, padding_mode) = kZeros;
};
using ConvTranspose1dOptions = ConvTransposeOptions<1>;
using ConvTranspose2dOptions = ConvTransposeOptions<2>;
using ConvTranspose3dOptions = ConvTransposeOptions<3>;

struct UnfoldOptions {
  UnfoldOptions(ExpandingArray<2> kernel_size) : kernel_size_(kernel_size) {}

  TARRY_ARG(ExpandingArray<2>, kernel_size);
  TARRY_ARG(ExpandingArray<2>, dilation) = 1;
  TARRY_ARG(ExpandingArray<2>, padding) = 0;
  TARRY_ARG(ExpandingArray<2>, stride) = 1;
};

struct FoldOptions {
  FoldOptions(ExpandingArray<2> output_size, ExpandingArray<2> kernel_size)
      : output_size_(output_size), kernel_size_(kernel_size) {}

  TARRY_ARG(ExpandingArray<2>, output_size);
  TARRY_ARG(ExpandingArray<2>, kernel_size);
  TARRY_ARG(ExpandingArray<2>, dilation) = 1;
  TARRY_ARG(ExpandingArray<2>, padding) = 0;
  TARRY_ARG(ExpandingArray<2>, stride) = 1;
};

// The parameters of a convolution, transposed or not.
class ConvBase : public BuiltInLayer {
 public:
  void reset_parameters();

  Tensor weight;
  Tensor bias;  // [out_channels], or undefined.

 protected:
  using BuiltInLayer::BuiltInLayer;

  // The weight is [rows, columns / groups, kernel_size...].
  void add_parameters(int64_t rows, int64_t columns, int64_t groups, IntArrayRef kernel_size,
                      std::optional<int64_t> biases);
};

template <size_t D>
class ConvNd : public ConvBase {
 public:
  ConvNd(int64_t in_channels, int64_t out_channels, ExpandingArray<D> kernel_size)
      : ConvNd(ConvOptions<D>(in_channels, out_channels, kernel_size)) {}
  explicit ConvNd(const ConvOptions<D>& conv_options);

  void reset() override;
  Tensor forward(const Tensor& input);

  ConvOptions<D> options;

 private:
  std::string settings() const override;
};
TARRY_SPATIAL_MODULES(Conv);

template <size_t D>
class ConvTransposeNd : public ConvBase {
 public:
  ConvTransposeNd(int64_t in_channels, int64_t out_channels, ExpandingArray<D> kernel_size)
      : ConvTransposeNd(ConvTransposeOptions<D>(in_channels, out_channels, kernel_size)) {}
  explicit ConvTransposeNd(const ConvTransposeOptions<D>& conv_options);

  void reset() override;
  // `output_size` replaces the output padding. It may start with the batch and the channels.
  Tensor forward(const Tensor& input, const std::optional<IntArrayRef>& output_size = {});

  ConvTransposeOptions<D> options;

 private:
  std::string settings() const override;
  std::vector<DefaultArgument> forward_defaults() const override;
};
TARRY_SPATIAL_MODULES(ConvTranspose);

class UnfoldImpl : public Cloneable<UnfoldImpl, BuiltInLayer> {
 public:
  UnfoldImpl(ExpandingArray<2> kernel_size) : UnfoldImpl(UnfoldOptions(kernel_size)) {}
  explicit UnfoldImpl(const UnfoldOptions& unfold_options)
      : Cloneable("Unfold"), options(unfold_options) {}

  Tensor forward(const Tensor& input);

  UnfoldOptions options;

 private:
  std::string settings() const override;
};
TARRY_MODULE(Unfold);

class FoldImpl : public Cloneable<FoldImpl, BuiltInLayer> {
 public:
  FoldImpl(ExpandingArray<2> output_size, ExpandingArray<2> kernel_size)
      : FoldImpl(FoldOptions(output_size, kernel_size)) {}
  explicit FoldImpl(const FoldOptions& fold_options) : Cloneable("Fold"), options(fold_options) {}

  Tensor forward(const Tensor& input);

  FoldOptions options;

 private:
  std::string settings() const override;
};
TARRY_MODULE(Fold);

namespace functional {

template <size_t D>
struct ConvFuncOptions {
  using padding_t = nn::detail::conv_padding_t<D>;

  auto& padding(std::initializer_list<int64_t> sizes) { return padding(ExpandingArray<D>(sizes)); }

  TARRY_ARG(Tensor, bias);
  TARRY_ARG(ExpandingArray<D>, stride) = 1;
  TARRY_ARG(padding_t, padding) = 0;
  TARRY_ARG(ExpandingArray<D>, dilation) = 1;
  TARRY_ARG(int64_t, groups) = 1;
};
using Conv1dFuncOptions = ConvFuncOptions<1>;
using Conv2dFuncOptions = ConvFuncOptions<2>;
using Conv3dFuncOptions = ConvFuncOptions<3>;

template <size_t D>
struct ConvTransposeFuncOptions {
  TARRY_ARG(Tensor, bias);
  TARRY_ARG(ExpandingArray<D>, stride) = 1;
  TARRY_ARG(ExpandingArray<D>, padding) = 0;
  TARRY_ARG(ExpandingArray<D>, output_padding) = 0;
  TARRY_ARG(ExpandingArray<D>, dilation) = 1;
  TARRY_ARG(int64_t, groups) = 1;
};
using ConvTranspose1dFuncOptions = ConvTransposeFuncOptions<1>;
using ConvTranspose2dFuncOptions = ConvTransposeFuncOptions<2>;
using ConvTranspose3dFuncOptions = ConvTransposeFuncOptions<3>;

using UnfoldFuncOptions = UnfoldOptions;
using FoldFuncOptions = FoldOptions;

Tensor conv1d(const Tensor& input, const Tensor& weight, const Conv1dFuncOptions& options = {});
Tensor conv2d(const Tensor& input, const Tensor& weight, const Conv2dFuncOptions& options = {});
Tensor conv3d(const Tensor& input, const Tensor& weight, const Conv3dFuncOptions& options = {});
Tensor conv_transpose1d(const Tensor& input, const Tensor& weight,
                        const ConvTranspose1dFuncOptions& options = {});
Tensor conv_transpose2d(const Tensor& input, const Tensor& weight,
                        const ConvTranspose2dFuncOptions& options = {});
Tensor conv_transpose3d(const Tensor& input, const Tensor& weight,
                        const ConvTranspose3dFuncOptions& options = {});

Tensor unfold(const Tensor& input, const UnfoldFuncOptions& options);
Tensor fold(const Tensor& input, const FoldFuncOptions& options);

}  // namespace functional
}  // namespace tarry::nn
