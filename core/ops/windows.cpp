#include "core/ops/windows.h"

#include <tarry/factories.h>
#include <tarry/pointwise.h>

#include <climits>

namespace tarry::core {
namespace {

// [positions, taps]
Tensor pixels_of(const Window& window, const Tensor& operand) {
  return counting(operand, window.positions).unsqueeze(1) * window.stride +
         counting(operand, window.taps) * window.dilation - window.padding;
}

// `x` has [positions, taps] at `dim`.
Tensor without_padding(const Tensor& x, int64_t dim, const Tensor& pixels, const Window& window) {
  const int64_t last = window.pixel(window.positions - 1, window.taps - 1);
  if (window.padding == 0 && last < window.pixels) return x;
  return where(placed_at((pixels >= 0) & (pixels < window.pixels), x, dim), x, x.new_zeros({}));
}

// One dimension is an image of one row.
Tensor on_planes(const ir::OpDef& op, const Tensor& images, const Tensor& weight, int64_t channels,
                 int64_t groups, ArrayRef<Window> windows) {
  if (windows.size() == 1) {
    return on_planes(op, images.unsqueeze(2), weight.unsqueeze(2), channels, groups,
                     {Window(), windows[0]})
        .squeeze(2);
  }
  const ir::Convolution shape = {.groups = groups, .rows = windows[0], .columns = windows[1]};
  const auto field = &op == &ir::ops::convolution ? &Window::positions : &Window::pixels;
  const ir::Type type = {images.dtype(), sizes_of({images.size(0), channels}, windows, field)};
  return dispatch(op, {images, weight}, shape.attrs(), type);
}

}  // namespace

DimVector per_dim(std::string_view name, IntArrayRef values, size_t dims, int64_t least) {
  if (values.size() != 1 && values.size() != dims) {
    fail(call_name(), "{} is {}, but must have one value, or one for each of {} dimensions", name,
         ir::to_string(values), dims);
  }
  for (const int64_t value : values) {
    if (value < least || value > INT_MAX) {
      fail(call_name(), "{} is {}, but must be in [{}, {}]", name, ir::to_string(values), least,
           INT_MAX);
    }
  }
  return values.size() == dims ? DimVector(values) : DimVector(dims, values[0]);
}

IntArrayRef image_sizes(const Tensor& input, size_t dims) {
  const IntArrayRef sizes = input.sizes();
  if (sizes.size() != dims + 1 && sizes.size() != dims + 2) {
    fail(call_name(), "the input is {}, but must have {} dimensions, or {} as a batch",
         describe(input), dims + 1, dims + 2);
  }
  return sizes.slice(sizes.size() - dims);
}

Windows WindowSettings::over(IntArrayRef pixels) const {
  const size_t dims = pixels.size();
  const DimVector taps = per_dim("the kernel size", kernel_size, dims, 1);
  const DimVector strides = stride.empty() ? taps : per_dim("the stride", stride, dims, 1);
  const DimVector paddings = per_dim("the padding", padding, dims, 0);
  const DimVector dilations = per_dim("the dilation", dilation, dims, 1);
  Windows windows;
  for (size_t i = 0; i < dims; ++i) {
    windows.push_back({pixels[i], taps[i], 0, strides[i], paddings[i], dilations[i]});
  }
  return windows;
}

Windows fitted(Windows windows, bool ceil_mode) {
  for (Window& window : windows) {
    const int64_t padded = window.pixels + 2 * window.padding;
    const int64_t room = padded - window.span() + (ceil_mode ? window.stride - 1 : 0);
    if (room < 0) {
      fail(call_name(), "a kernel that spans {} does not fit in a size of {} with padding {}",
           window.span(), window.pixels, window.padding);
    }
    window.positions = room / window.stride + 1;
    if (ceil_mode && window.pixel(window.positions - 1, 0) >= window.pixels) --window.positions;
  }
  return windows;
}

DimVector sizes_of(IntArrayRef leading, ArrayRef<Window> windows, int64_t Window::*field) {
  DimVector sizes(leading);
  for (const Window& window : windows) sizes.push_back(window.*field);
  return sizes;
}

IntArrayRef leading_sizes(const Tensor& tensor, size_t dims) {
  return tensor.sizes().slice(0, tensor.dim() - dims);
}

Tensor counting(const Tensor& operand, int64_t count, ScalarType dtype) {
  return arange(count, beside(operand, dtype));
}

Tensor placed_at(const Tensor& values, const Tensor& x, int64_t dim) {
  DimVector sizes(values.sizes());
  sizes.append(DimVector(x.dim() - dim - values.dim(), 1));
  return values.view(sizes);
}

Tensor select_along(const Tensor& x, int64_t dim, const Tensor& index) {
  return x.index_select(dim, index.flatten()).unflatten(dim, index.sizes());
}

Tensor unfold_along(const Tensor& x, int64_t dim, const Window& window) {
  const Tensor pixels = pixels_of(window, x);
  return without_padding(select_along(x, dim, pixels.clamp(0, window.pixels - 1)), dim, pixels,
                         window);
}

Tensor fold_along(const Tensor& x, int64_t dim, const Window& window) {
  const Tensor pixels = pixels_of(window, x);
  const Tensor terms = without_padding(x, dim, pixels, window).flatten(dim, dim + 1);
  const Tensor index = placed_at(pixels.clamp(0, window.pixels - 1).flatten(), terms, dim);
  DimVector sizes(terms.sizes());
  sizes[dim] = window.pixels;
  return dispatch(ir::ops::put_add, {terms.new_zeros(sizes), index.expand(terms.sizes()), terms},
                  dim);
}

// In three dimensions, the positions along the depth are more images, and its taps more channels.
Tensor convolve(const Tensor& x, const Tensor& weight, int64_t groups, ArrayRef<Window> windows) {
  if (windows.size() < 3) {
    return on_planes(ir::ops::convolution, x, weight, weight.size(0), groups, windows);
  }
  const Tensor planes = unfold_along(x, 2, windows[0]).transpose(1, 2).flatten(2, 3).flatten(0, 1);
  return convolve(planes, weight.flatten(1, 2), groups, windows.slice(1))
      .unflatten(0, {x.size(0), windows[0].positions})
      .transpose(1, 2)
      .contiguous();
}

Tensor convolve_transposed(const Tensor& y, const Tensor& weight, int64_t groups,
                           ArrayRef<Window> windows) {
  const int64_t channels = groups * weight.size(1);
  if (windows.size() < 3) {
    return on_planes(ir::ops::convolution_input, y, weight, channels, groups, windows);
  }
  const Window& depth = windows[0];
  const Tensor planes = convolve_transposed(y.transpose(1, 2).flatten(0, 1), weight.flatten(1, 2),
                                            groups, windows.slice(1));
  const Tensor taps =
      planes.unflatten(1, {channels, depth.taps}).unflatten(0, {y.size(0), depth.positions});
  return fold_along(taps.transpose(1, 2), 2, depth);
}

}  // namespace tarry::core
