#include "core/ops/resample.h"

#include <tarry/pointwise.h>

#include <climits>
#include <cmath>

#include "core/autograd/history.h"
#include "core/ops/windows.h"

namespace tarry::core {
namespace {

void check_images(const Tensor& input, size_t dims) {
  if (input.sizes().size() != dims + 2 || ir::numel(input.sizes().slice(1)) == 0) {
    fail(call_name(), "the input is {}, but must have {} dimensions, and only the first may be 0",
         describe(input), dims + 2);
  }
}

void check_count(size_t given, size_t dims) {
  if (given != dims) fail(call_name(), "needs {} sizes or factors, but got {}", dims, given);
}

// Keys' cubic, whose slope at a distance of one is `a`. The distances are at most two.
Tensor cubic(const Tensor& distance, double a) {
  const Tensor near = ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  const Tensor far = (((distance - 5) * distance + 8) * distance - 4) * a;
  return where(distance <= 1, near, far);
}

// One dimension of a tensor. Coordinates are worked out in the dtype that LibTorch uses, since
// their rounding decides which pixel a sample takes.
class Resampler {
 public:
  Resampler(const Tensor& x, int64_t dim, int64_t samples, std::optional<double> scale,
            const Filter& filter)
      : x_(x),
        dim_(dim),
        pixels_(x.size(dim)),
        filter_(filter),
        spacing_(spacing(samples, scale)),
        samples_(counting(x, samples, x.dtype() == kFloat64 ? kFloat64 : kFloat32)) {}

  Tensor run() const {
    switch (filter_.kind) {
      case Filter::kNearest: return pick((samples_ * spacing_).to(kFloat32));
      case Filter::kNearestExact: return pick(centres().to(kFloat32));
      default: return filter_.antialias ? smoothed() : interpolated();
    }
  }

 private:
  double spacing(int64_t samples, std::optional<double> scale) const {
    const auto ratio = [](int64_t a, int64_t b) {
      return static_cast<double>(a) / static_cast<double>(b);
    };
    if (filter_.align_corners) return samples > 1 ? ratio(pixels_ - 1, samples - 1) : 0;
    return scale > 0 ? 1 / *scale : ratio(pixels_, samples);
  }

  // From the image's edge.
  Tensor centres() const { return (samples_ + 0.5) * spacing_; }
  int64_t radius() const { return filter_.kind == Filter::kLinear ? 1 : 2; }
  // [count, 1]
  Tensor taps(int64_t count) const { return counting(x_, count, samples_.dtype()).unsqueeze(1); }

  Tensor pick(const Tensor& pixels) const {
    return select_along(x_, dim_, pixels.to(kInt64).clamp(0, pixels_ - 1));
  }

  // Both are [taps, samples].
  Tensor blend(const Tensor& pixels, const Tensor& weights) const {
    const Tensor values = pick(pixels);
    return (values * placed_at(weights, values, dim_)).sum(dim_);
  }

  Tensor interpolated() const {
    const bool is_linear = filter_.kind == Filter::kLinear;
    Tensor at = filter_.align_corners ? samples_ * spacing_ : centres() - 0.5;
    if (is_linear) at = at.clamp_min(0);
    const Tensor pixels = at.floor() + (taps(2 * radius()) - (radius() - 1));
    const Tensor distances = (at - pixels).abs();
    return blend(pixels, is_linear ? 1 - distances : cubic(distances, -0.75));
  }

  // Taps outside the image are left out, and the others' weights scaled to make up for them.
  Tensor smoothed() const {
    const double stretch = std::max(spacing_, 1.0);
    const double reach = stretch * static_cast<double>(radius());
    const Tensor first = (centres() - reach + 0.5).floor().clamp_min(0);
    const Tensor last = (centres() + reach + 0.5).floor().clamp_max(pixels_) - 1;
    const Tensor pixels = first + taps(std::min(pixels_, 2 * std::lround(std::ceil(reach)) + 1));
    const Tensor distances = ((pixels + 0.5 - centres()) / stretch).abs().clamp_max(radius());
    const Tensor weights =
        where(pixels <= last,
              filter_.kind == Filter::kLinear ? 1 - distances : cubic(distances, -0.5), 0);
    return blend(minimum(pixels, last), weights / weights.sum(0));
  }

  const Tensor& x_;
  int64_t dim_;
  int64_t pixels_;
  Filter filter_;
  double spacing_;  // Between samples, in pixels.
  Tensor samples_;  // 0, 1, 2...
};

}  // namespace

SampleGrid SampleGrid::of(const Tensor& input, size_t dims, std::optional<IntArrayRef> sizes,
                          std::optional<ArrayRef<double>> factors) {
  check_images(input, dims);
  if (sizes.has_value() == factors.has_value()) {
    fail(call_name(), "needs either the sizes or the scale factors, and not both");
  }
  if (sizes) {
    check_count(sizes->size(), dims);
    return {DimVector(*sizes), std::vector<std::optional<double>>(dims)};
  }
  check_count(factors->size(), dims);
  SampleGrid grid = {{}, {factors->begin(), factors->end()}};
  for (size_t i = 0; i < dims; ++i) {
    const double size = static_cast<double>(input.sizes()[2 + i]) * (*factors)[i];
    if (!(size >= 1 && size <= INT_MAX)) {
      fail(call_name(), "the factor {} gives {} a size of {}", (*factors)[i], describe(input),
           size);
    }
    grid.sizes.push_back(static_cast<int64_t>(size));
  }
  return grid;
}

Tensor resample(const Tensor& input, const SampleGrid& grid, const Filter& filter) {
  const size_t dims = grid.scales.size();
  check_images(input, dims);
  check_count(grid.sizes.size(), dims);
  const DimVector sizes = per_dim("the output size", grid.sizes, dims, 1);
  const bool has_bytes = input.dtype() == kUInt8;
  if (!has_bytes) check_real(input.dtype());

  const bool blends = filter.kind == Filter::kLinear || filter.kind == Filter::kCubic;
  Tensor x = blends ? input.to(has_bytes ? kFloat32 : ir::wide(input.dtype())) : input;
  // The last dimension goes first, as it is the slowest to pick from and usually grows.
  for (size_t i = dims; i-- > 0;) {
    const auto dim = static_cast<int64_t>(2 + i);
    if (filter.kind == Filter::kLinear && !filter.antialias && sizes[i] == x.size(dim)) continue;
    x = Resampler(x, dim, sizes[i], grid.scales[i], filter).run();
  }
  if (blends && has_bytes) x = x.round().clamp(0, UINT8_MAX);
  return x.is_same(input) ? x.clone() : standalone(x.to(input.dtype()));
}

}  // namespace tarry::core
