#include <tarry/convolution.h>
#include <tarry/pointwise.h>

#include "core/autograd/history.h"
#include "core/ops/windows.h"

namespace tarry {

using namespace core;

namespace {

// One call's operands, checked as far as they can be without its padding.
class Convolver {
 public:
  Convolver(size_t dims, const Tensor& input, const Tensor& weight,
            const std::optional<Tensor>& bias, int64_t groups)
      : sizes_(image_sizes(input, dims)),
        input_(input),
        weight_(weight),
        bias_(bias.value_or(Tensor())),
        groups_(groups) {
    check_same_dtype(input, weight);
    check_not_bool(input.dtype());
    if (weight.sizes().size() != dims + 2) {
      fail(call_name(), "the weight is {}, but must have {} dimensions", describe(weight),
           dims + 2);
    }
    if (groups < 1 || weight.size(0) < groups || weight.size(0) % groups != 0) {
      fail(call_name(), "the first size of the weight {} cannot be split into {} groups",
           describe(weight), groups);
    }
    if (ir::numel(sizes_) == 0 && ir::numel(leading_sizes(input, dims)) > 0) {
      fail(call_name(), "the images of {} must not be empty", describe(input));
    }
  }

  Tensor padded(IntArrayRef stride, IntArrayRef padding, IntArrayRef dilation) const {
    return forward(fitted(windows_for(stride, padding, dilation)));
  }

  Tensor padded(IntArrayRef stride, std::string_view padding, IntArrayRef dilation) const {
    if (padding == "valid") return padded(stride, IntArrayRef(0), dilation);
    if (padding != "same") {
      fail(call_name(), R"(the padding is "{}", but must be "valid" or "same")", padding);
    }
    Windows windows = windows_for(stride, 0, dilation);
    for (Window& window : windows) {
      if (window.stride != 1) {
        fail(call_name(), R"("same" padding needs stride 1, not {})", ir::to_string(stride));
      }
      window.padding = (window.span() - 1) / 2;
      window.positions = window.pixels;
    }
    return forward(windows);
  }

  Tensor transposed(IntArrayRef stride, IntArrayRef padding, IntArrayRef output_padding,
                    IntArrayRef dilation) const {
    Windows windows = windows_for(stride, padding, dilation);
    const DimVector extra = per_dim("the output padding", output_padding, windows.size(), 0);
    for (size_t i = 0; i < windows.size(); ++i) {
      Window& window = windows[i];
      if (extra[i] >= std::max(window.stride, window.dilation)) {
        fail(call_name(),
             "the output padding {} must be less than the stride {} or the dilation {}", extra[i],
             window.stride, window.dilation);
      }
      window.positions = window.pixels;
      window.pixels =
          window.pixel(window.positions - 1, window.taps - 1) + 1 - window.padding + extra[i];
      if (window.pixels < 1) {
        fail(call_name(), "the padding {} leaves a size of {}", window.padding, window.pixels);
      }
    }
    check_channels(weight_.size(0), groups_ * weight_.size(1));
    return finish(convolve_transposed(batch(), real(weight_), groups_, windows));
  }

 private:
  bool is_batch() const { return input_.dim() == weight_.dim(); }
  Tensor batch() const { return real(is_batch() ? input_ : input_.unsqueeze(0)); }

  // Integers are exact in f64 until their sums pass 2^53.
  static Tensor real(const Tensor& x) { return x.is_floating_point() ? x : x.to(kFloat64); }

  Windows windows_for(IntArrayRef stride, IntArrayRef padding, IntArrayRef dilation) const {
    const DimVector strides = per_dim("the stride", stride, sizes_.size(), 1);
    return WindowSettings{weight_.sizes().slice(2), strides, padding, dilation}.over(sizes_);
  }

  void check_channels(int64_t inputs, int64_t outputs) const {
    if (leading_sizes(input_, sizes_.size()).back() != inputs) {
      fail(call_name(), "the weight {} with groups={} takes {} channels, but the input is {}",
           describe(weight_), groups_, inputs, describe(input_));
    }
    if (!bias_.defined()) return;
    check_same_dtype(input_, bias_);
    if (bias_.sizes() != IntArrayRef(outputs)) {
      fail(call_name(), "the bias is {}, but there are {} output channels", describe(bias_),
           outputs);
    }
  }

  Tensor forward(const Windows& windows) const {
    check_channels(groups_ * weight_.size(1), weight_.size(0));
    return finish(convolve(batch(), real(weight_), groups_, windows));
  }

  // The bias is a pointwise op, so that it fuses with the activation that follows.
  Tensor finish(Tensor y) const {
    if (!input_.is_floating_point()) y = y.to(kInt64).to(input_.dtype());
    if (bias_.defined()) y = y + placed_at(bias_, y, 1);
    return standalone(is_batch() ? std::move(y) : y.squeeze(0));
  }

  IntArrayRef sizes_;
  const Tensor& input_;
  const Tensor& weight_;
  Tensor bias_;
  int64_t groups_;
};

Windows column_windows(IntArrayRef pixels, const WindowSettings& settings) {
  for (const IntArrayRef list :
       {pixels, settings.kernel_size, settings.stride, settings.padding, settings.dilation}) {
    if (list.size() != 2) fail(call_name(), "the list {} must have 2 values", ir::to_string(list));
  }
  return fitted(settings.over(per_dim("the image's size", pixels, 2, 1)));
}

void check_real_or_bool(const Tensor& self) {
  if (self.dtype() != kBool) check_real(self.dtype());
}

}  // namespace

Tensor conv1d(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias,
              IntArrayRef stride, IntArrayRef padding, IntArrayRef dilation, int64_t groups) {
  TARRY_CALL("conv1d");
  return Convolver(1, input, weight, bias, groups).padded(stride, padding, dilation);
}

Tensor conv2d(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias,
              IntArrayRef stride, IntArrayRef padding, IntArrayRef dilation, int64_t groups) {
  TARRY_CALL("conv2d");
  return Convolver(2, input, weight, bias, groups).padded(stride, padding, dilation);
}

Tensor conv3d(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias,
              IntArrayRef stride, IntArrayRef padding, IntArrayRef dilation, int64_t groups) {
  TARRY_CALL("conv3d");
  return Convolver(3, input, weight, bias, groups).padded(stride, padding, dilation);
}

Tensor conv1d(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias,
              IntArrayRef stride, std::string_view padding, IntArrayRef dilation, int64_t groups) {
  TARRY_CALL("conv1d");
  return Convolver(1, input, weight, bias, groups).padded(stride, padding, dilation);
}

Tensor conv2d(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias,
              IntArrayRef stride, std::string_view padding, IntArrayRef dilation, int64_t groups) {
  TARRY_CALL("conv2d");
  return Convolver(2, input, weight, bias, groups).padded(stride, padding, dilation);
}

Tensor conv3d(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias,
              IntArrayRef stride, std::string_view padding, IntArrayRef dilation, int64_t groups) {
  TARRY_CALL("conv3d");
  return Convolver(3, input, weight, bias, groups).padded(stride, padding, dilation);
}

Tensor conv_transpose1d(const Tensor& input, const Tensor& weight,
                        const std::optional<Tensor>& bias, IntArrayRef stride, IntArrayRef padding,
                        IntArrayRef output_padding, int64_t groups, IntArrayRef dilation) {
  TARRY_CALL("conv_transpose1d");
  return Convolver(1, input, weight, bias, groups)
      .transposed(stride, padding, output_padding, dilation);
}

Tensor conv_transpose2d(const Tensor& input, const Tensor& weight,
                        const std::optional<Tensor>& bias, IntArrayRef stride, IntArrayRef padding,
                        IntArrayRef output_padding, int64_t groups, IntArrayRef dilation) {
  TARRY_CALL("conv_transpose2d");
  return Convolver(2, input, weight, bias, groups)
      .transposed(stride, padding, output_padding, dilation);
}

Tensor conv_transpose3d(const Tensor& input, const Tensor& weight,
                        const std::optional<Tensor>& bias, IntArrayRef stride, IntArrayRef padding,
                        IntArrayRef output_padding, int64_t groups, IntArrayRef dilation) {
  TARRY_CALL("conv_transpose3d");
  return Convolver(3, input, weight, bias, groups)
      .transposed(stride, padding, output_padding, dilation);
}

Tensor convolution(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias,
                   IntArrayRef stride, IntArrayRef padding, IntArrayRef dilation, bool transposed,
                   IntArrayRef output_padding, int64_t groups) {
  TARRY_CALL("convolution");
  if (input.dim() != weight.dim() || input.dim() < 3 || input.dim() > 5) {
    fail(call_name(), "the input {} and the weight {} must both have 3, 4 or 5 dimensions",
         describe(input), describe(weight));
  }
  const Convolver convolver(input.dim() - 2, input, weight, bias, groups);
  return transposed ? convolver.transposed(stride, padding, output_padding, dilation)
                    : convolver.padded(stride, padding, dilation);
}

Tensor im2col(const Tensor& self, IntArrayRef kernel_size, IntArrayRef dilation,
              IntArrayRef padding, IntArrayRef stride) {
  TARRY_CALL("im2col");
  check_real_or_bool(self);
  const Windows windows =
      column_windows(image_sizes(self, 2), {kernel_size, stride, padding, dilation});
  if (self.size(-3) == 0) fail(call_name(), "{} has no channels", describe(self));
  const Tensor batch = self.dim() == 4 ? self : self.unsqueeze(0);
  const Tensor taps = unfold_along(unfold_along(batch, 3, windows[1]), 2, windows[0]);
  const Tensor columns = taps.permute({0, 1, 3, 5, 2, 4}).contiguous().flatten(4).flatten(1, 3);
  return standalone(self.dim() == 4 ? columns : columns.squeeze(0));
}

Tensor col2im(const Tensor& self, IntArrayRef output_size, IntArrayRef kernel_size,
              IntArrayRef dilation, IntArrayRef padding, IntArrayRef stride) {
  TARRY_CALL("col2im");
  check_real_or_bool(self);
  const Windows windows = column_windows(output_size, {kernel_size, stride, padding, dilation});
  const int64_t per_channel = windows[0].taps * windows[1].taps;
  const int64_t count = windows[0].positions * windows[1].positions;
  if (image_sizes(self, 1)[0] != count || self.size(-2) == 0 || self.size(-2) % per_channel != 0) {
    fail(call_name(), "the columns are {}, but must end in [channels * {}, {}]", describe(self),
         per_channel, count);
  }
  const int64_t images = self.dim() == 3 ? self.size(0) : 1;
  const DimVector sizes = sizes_of({images, self.size(-2) / per_channel}, windows, &Window::taps);
  const Tensor taps =
      self.reshape(sizes_of(sizes, windows, &Window::positions)).permute({0, 1, 4, 2, 5, 3});
  const Tensor batch = fold_along(fold_along(taps, 2, windows[0]), 3, windows[1]);
  return self.dim() == 3 ? batch : standalone(batch.squeeze(0));
}

}  // namespace tarry
