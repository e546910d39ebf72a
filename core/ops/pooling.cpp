#include <tarry/pointwise.h>
#include <tarry/pooling.h>

#include <numeric>

#include "core/autograd/history.h"
#include "core/ops/windows.h"

namespace tarry {

using namespace core;

namespace {

// Only the batch may be empty.
IntArrayRef pooled_sizes(const Tensor& self, size_t dims) {
  const IntArrayRef sizes = image_sizes(self, dims);
  if (ir::numel(self.sizes().slice(self.dim() - dims - 1)) == 0) {
    fail(call_name(), "the images of {} must not be empty", describe(self));
  }
  check_not_bool(self.dtype());
  return sizes;
}

Windows pooling_windows(const Tensor& self, size_t dims, const WindowSettings& settings,
                        bool ceil_mode) {
  const Windows windows = settings.over(pooled_sizes(self, dims));
  for (const Window& window : windows) {
    if (window.padding > window.taps / 2) {
      fail(call_name(), "the padding {} must be at most half of the kernel size {}", window.padding,
           window.taps);
    }
  }
  return fitted(windows, ceil_mode);
}

// Whether there is one window, which holds every pixel. A reduction is then faster.
bool is_global(ArrayRef<Window> windows) {
  return std::ranges::all_of(windows, [](const Window& window) {
    return window.positions == 1 && window.taps == window.pixels && window.padding == 0 &&
           window.dilation == 1;
  });
}

// As [planes, sizes...].
Tensor planes_of(const Tensor& self, size_t dims) { return self.flatten(0, -1 - dims); }

// ---- Maxima

// A window can step over the whole image only if it starts in the padding.
void check_windows_meet_pixels(const Window& window) {
  if (window.dilation <= window.pixels) return;
  for (int64_t i = 0; i < window.positions && window.pixel(i, 0) < 0; ++i) {
    if (ir::inside(window.pixel(i, 0), window.dilation, window.taps, window.pixels).size() == 0) {
      fail(call_name(), "with dilation {}, a window over a size of {} meets only padding",
           window.dilation, window.pixels);
    }
  }
}

// The index of each window's maximum, as [planes, windows].
Tensor find_maxima(const Tensor& planes, ArrayRef<Window> windows) {
  if (is_global(windows)) return planes.flatten(1).argmax(1, /*keepdim=*/true);
  if (windows.size() == 1) return find_maxima(planes.unsqueeze(1), {Window(), windows[0]});
  if (windows.size() == 2) {
    const ir::Type type = {kInt64, sizes_of(planes.size(0), windows, &Window::positions)};
    const ir::Pooling pooling = {windows[0], windows[1]};
    return dispatch(ir::ops::argmax_pool, {planes}, pooling.attrs(), type).flatten(1);
  }
  // First within each slice of the depth, and then among those slices' maxima.
  const Tensor slices = planes.flatten(0, 1);
  const Tensor within = find_maxima(slices, windows.slice(1));
  const int64_t count = within.size(1);
  const DimVector by_depth = {planes.size(0), planes.size(1), count};
  const Tensor among = find_maxima(slices.flatten(1).gather(1, within).view(by_depth),
                                   {windows[0], {.pixels = count, .positions = count}});
  const Tensor starts = counting(planes, planes.size(1)) * ir::numel(planes.sizes().slice(2));
  return (within.view(by_depth) + starts.unsqueeze(1)).flatten(1).gather(1, among);
}

// Taking the values at their indices is what gives a max pool its gradients.
std::tuple<Tensor, Tensor> maxima_at(const Tensor& self, Tensor indices, ArrayRef<Window> windows) {
  const DimVector sizes =
      sizes_of(leading_sizes(self, windows.size()), windows, &Window::positions);
  Tensor values = planes_of(self, windows.size()).flatten(1).gather(1, indices);
  return {reshaped(std::move(values), sizes), reshaped(std::move(indices), sizes)};
}

std::tuple<Tensor, Tensor> max_pool(const Tensor& self, size_t dims, const WindowSettings& settings,
                                    bool ceil_mode) {
  const Windows windows = pooling_windows(self, dims, settings, ceil_mode);
  for (const Window& window : windows) check_windows_meet_pixels(window);
  return maxima_at(self, find_maxima(planes_of(self.detach(), dims), windows), windows);
}

// ---- Averages

Tensor window_sums(const Tensor& x, ArrayRef<Window> windows) {
  const Tensor planes = planes_of(x, windows.size()).unsqueeze(1);
  Tensor sums =
      is_global(windows)
          ? planes.flatten(1).sum(1)
          : convolve(planes, x.new_ones(sizes_of({1, 1}, windows, &Window::taps)), 1, windows);
  return reshaped(std::move(sums),
                  sizes_of(leading_sizes(x, windows.size()), windows, &Window::positions));
}

// How many taps of each window count.
Tensor window_counts(const Tensor& sums, ArrayRef<Window> windows, bool count_include_pad) {
  Tensor counts = sums.new_ones({}, kInt64);
  for (const Window& window : windows) {
    const int64_t margin = count_include_pad ? window.padding : 0;
    const Tensor starts = counting(sums, window.positions) * window.stride - window.padding;
    counts = counts.unsqueeze(-1) *
             ((starts + window.taps).clamp_max(window.pixels + margin) - starts.clamp_min(-margin));
  }
  return counts;
}

Tensor avg_pool(const Tensor& self, size_t dims, const WindowSettings& settings, bool ceil_mode,
                bool count_include_pad, std::optional<int64_t> divisor) {
  const Windows windows = pooling_windows(self, dims, settings, ceil_mode);
  if (self.dtype() != kInt64) check_real(self.dtype());
  if (divisor == 0) fail(call_name(), "divisor_override must not be zero");
  if (!divisor && !ceil_mode && count_include_pad) {
    divisor = ir::numel(sizes_of({}, windows, &Window::taps));
  }
  const Tensor sums =
      window_sums(self.is_floating_point() ? widened(self) : self.to(kFloat64), windows);
  const Tensor means =
      divisor ? sums / *divisor : sums / window_counts(sums, windows, count_include_pad);
  return means.to(self.dtype());
}

// ---- Adaptive pools

// Window i runs from floor(i pixels / positions) to ceil((i + 1) pixels / positions). `taps` is the
// length of the longest.
Windows adaptive_windows(const Tensor& self, size_t dims, IntArrayRef output_size) {
  const IntArrayRef pixels = pooled_sizes(self, dims);
  check_real(self.dtype());
  if (output_size.size() != dims) {
    fail(call_name(), "the output size {} must have {} values", ir::to_string(output_size), dims);
  }
  const DimVector positions = per_dim("the output size", output_size, dims, 0);
  Windows windows;
  for (size_t i = 0; i < dims; ++i) {
    const int64_t count = std::max<int64_t>(positions[i], 1);
    const int64_t taps = (pixels[i] + 2 * count - std::gcd(pixels[i], count) - 1) / count;
    windows.push_back(
        {.pixels = pixels[i], .taps = taps, .positions = positions[i], .stride = taps});
  }
  return windows;
}

bool is_regular(const Window& window) { return window.positions * window.taps == window.pixels; }

// Both are [positions, 1].
struct Bounds {
  Bounds(const Window& window, const Tensor& operand) {
    const int64_t count = std::max<int64_t>(window.positions, 1);
    const Tensor scaled = counting(operand, window.positions).unsqueeze(1) * window.pixels;
    first = div(scaled, count, "trunc");
    last = div(scaled + (window.pixels - 1), count, "trunc");
  }

  Tensor first, last;
};

Tensor adaptive_means(const Tensor& x, int64_t dim, const Window& window) {
  if (is_regular(window)) return x.unflatten(dim, {window.positions, window.taps}).mean(dim + 1);
  const auto [first, last] = Bounds(window, x);
  const Tensor pixels = first + counting(x, window.taps);
  const Tensor taps = select_along(x, dim, minimum(pixels, last));
  const Tensor sums = where(placed_at(pixels <= last, taps, dim), taps, 0).sum(dim + 1);
  return sums / placed_at((last - first + 1).squeeze(1), sums, dim);
}

Tensor adaptive_avg_pool(const Tensor& self, size_t dims, IntArrayRef output_size) {
  const Windows windows = adaptive_windows(self, dims, output_size);
  Tensor means = widened(self);
  if (is_global(windows)) {
    means = window_sums(means, windows) / ir::numel(image_sizes(self, dims));
  } else {
    int64_t dim = self.dim() - static_cast<int64_t>(dims);
    for (const Window& window : windows) means = adaptive_means(means, dim++, window);
  }
  return means.to(self.dtype());
}

std::tuple<Tensor, Tensor> adaptive_max_pool(const Tensor& self, size_t dims,
                                             IntArrayRef output_size) {
  Windows windows = adaptive_windows(self, dims, output_size);
  const Tensor planes = planes_of(self.detach(), dims);
  if (std::ranges::all_of(windows, is_regular)) {
    return maxima_at(self, find_maxima(planes, windows), windows);
  }
  // Lays the windows side by side, each filled to one length with repeats of its last pixel.
  Tensor sources = self.new_zeros({}, kInt64);
  for (Window& window : windows) {
    const auto [first, last] = Bounds(window, self);
    sources = sources.unsqueeze(-1) * window.pixels +
              minimum(first + counting(self, window.taps), last).flatten();
    window.pixels = window.positions * window.taps;
  }
  const Tensor found = find_maxima(select_along(planes.flatten(1), 1, sources), windows);
  return maxima_at(self, select_along(sources.flatten(), 0, found), windows);
}

}  // namespace

Tensor max_pool1d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride,
                  IntArrayRef padding, IntArrayRef dilation, bool ceil_mode) {
  TARRY_CALL("max_pool1d");
  return std::get<0>(max_pool(self, 1, {kernel_size, stride, padding, dilation}, ceil_mode));
}

Tensor max_pool2d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride,
                  IntArrayRef padding, IntArrayRef dilation, bool ceil_mode) {
  TARRY_CALL("max_pool2d");
  return std::get<0>(max_pool(self, 2, {kernel_size, stride, padding, dilation}, ceil_mode));
}

Tensor max_pool3d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride,
                  IntArrayRef padding, IntArrayRef dilation, bool ceil_mode) {
  TARRY_CALL("max_pool3d");
  return std::get<0>(max_pool(self, 3, {kernel_size, stride, padding, dilation}, ceil_mode));
}

std::tuple<Tensor, Tensor> max_pool1d_with_indices(const Tensor& self, IntArrayRef kernel_size,
                                                   IntArrayRef stride, IntArrayRef padding,
                                                   IntArrayRef dilation, bool ceil_mode) {
  TARRY_CALL("max_pool1d_with_indices");
  return max_pool(self, 1, {kernel_size, stride, padding, dilation}, ceil_mode);
}

std::tuple<Tensor, Tensor> max_pool2d_with_indices(const Tensor& self, IntArrayRef kernel_size,
                                                   IntArrayRef stride, IntArrayRef padding,
                                                   IntArrayRef dilation, bool ceil_mode) {
  TARRY_CALL("max_pool2d_with_indices");
  return max_pool(self, 2, {kernel_size, stride, padding, dilation}, ceil_mode);
}

std::tuple<Tensor, Tensor> max_pool3d_with_indices(const Tensor& self, IntArrayRef kernel_size,
                                                   IntArrayRef stride, IntArrayRef padding,
                                                   IntArrayRef dilation, bool ceil_mode) {
  TARRY_CALL("max_pool3d_with_indices");
  return max_pool(self, 3, {kernel_size, stride, padding, dilation}, ceil_mode);
}

Tensor avg_pool1d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride,
                  IntArrayRef padding, bool ceil_mode, bool count_include_pad) {
  TARRY_CALL("avg_pool1d");
  return avg_pool(self, 1, {kernel_size, stride, padding, 1}, ceil_mode, count_include_pad,
                  std::nullopt);
}

Tensor avg_pool2d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride,
                  IntArrayRef padding, bool ceil_mode, bool count_include_pad,
                  std::optional<int64_t> divisor_override) {
  TARRY_CALL("avg_pool2d");
  return avg_pool(self, 2, {kernel_size, stride, padding, 1}, ceil_mode, count_include_pad,
                  divisor_override);
}

Tensor avg_pool3d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride,
                  IntArrayRef padding, bool ceil_mode, bool count_include_pad,
                  std::optional<int64_t> divisor_override) {
  TARRY_CALL("avg_pool3d");
  return avg_pool(self, 3, {kernel_size, stride, padding, 1}, ceil_mode, count_include_pad,
                  divisor_override);
}

Tensor adaptive_avg_pool1d(const Tensor& self, IntArrayRef output_size) {
  TARRY_CALL("adaptive_avg_pool1d");
  return adaptive_avg_pool(self, 1, output_size);
}

Tensor adaptive_avg_pool2d(const Tensor& self, IntArrayRef output_size) {
  TARRY_CALL("adaptive_avg_pool2d");
  return adaptive_avg_pool(self, 2, output_size);
}

Tensor adaptive_avg_pool3d(const Tensor& self, IntArrayRef output_size) {
  TARRY_CALL("adaptive_avg_pool3d");
  return adaptive_avg_pool(self, 3, output_size);
}

std::tuple<Tensor, Tensor> adaptive_max_pool1d(const Tensor& self, IntArrayRef output_size) {
  TARRY_CALL("adaptive_max_pool1d");
  return adaptive_max_pool(self, 1, output_size);
}

std::tuple<Tensor, Tensor> adaptive_max_pool2d(const Tensor& self, IntArrayRef output_size) {
  TARRY_CALL("adaptive_max_pool2d");
  return adaptive_max_pool(self, 2, output_size);
}

std::tuple<Tensor, Tensor> adaptive_max_pool3d(const Tensor& self, IntArrayRef output_size) {
  TARRY_CALL("adaptive_max_pool3d");
  return adaptive_max_pool(self, 3, output_size);
}

}  // namespace tarry
