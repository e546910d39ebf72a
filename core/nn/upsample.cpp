#include <tarry/nn/upsample.h>

#include <tarry/pooling.h>

#include "core/nn/spatial.h"
#include "core/ops/resample.h"

namespace tarry::nn {
namespace {

using core::Filter;
using functional::InterpolateFuncOptions;

struct Mode {
  std::optional<Filter::Kind> filter;  // Without one, it is an adaptive average pool.
  int64_t least_dims;
  int64_t most_dims;
};

// In the order of InterpolateFuncOptions::mode_t.
constexpr Mode kModes[] = {
    {Filter::kNearest, 1, 3},      {Filter::kLinear, 1, 1}, {Filter::kLinear, 2, 2},
    {Filter::kCubic, 2, 2},        {Filter::kLinear, 3, 3}, {std::nullopt, 1, 3},
    {Filter::kNearestExact, 1, 3},
};
static_assert(std::size(kModes) == std::variant_size_v<InterpolateFuncOptions::mode_t>);

const Mode& checked_mode(const Tensor& input, const InterpolateFuncOptions& options) {
  const Mode& mode = kModes[options.mode().index()];
  const std::string name = enumtype::get_enum_name(options.mode());
  if (input.dim() - 2 < mode.least_dims || input.dim() - 2 > mode.most_dims) {
    fail(core::call_name(), "{} takes from {} to {} dimensions, but the input is {}", name,
         mode.least_dims + 2, mode.most_dims + 2, core::describe(input));
  }
  if (options.align_corners() && (!mode.filter || mode.filter == Filter::kNearest)) {
    fail(core::call_name(), "align_corners has no meaning for {}", name);
  }
  if (options.antialias() && mode.most_dims != 2) {
    fail(core::call_name(), "antialias needs kBilinear or kBicubic, not {}", name);
  }
  return mode;
}

}  // namespace

UpsampleImpl::UpsampleImpl(UpsampleOptions upsample_options)
    : Cloneable("Upsample"), options(std::move(upsample_options)) {}

Tensor UpsampleImpl::forward(const Tensor& input) {
  LAYER_CALL();
  InterpolateFuncOptions all;
  all.size(options.size())
      .scale_factor(options.scale_factor())
      .align_corners(options.align_corners());
  std::visit([&](auto mode) { all.mode(mode); }, options.mode());
  return functional::interpolate(input, all);
}

std::string UpsampleImpl::settings() const {
  const auto& factors = options.scale_factor();
  const std::vector<int64_t> sizes = options.size().value_or(std::vector<int64_t>());
  return (factors ? streamed("scale_factor=", ArrayRef<double>(*factors))
                  : streamed("size=", IntArrayRef(sizes))) +
         ", mode=" + enumtype::get_enum_name(options.mode());
}

Tensor functional::interpolate(const Tensor& input, const InterpolateFuncOptions& options) {
  TARRY_CALL("interpolate");
  const Mode& mode = checked_mode(input, options);
  const size_t dims = input.dim() - 2;
  core::SampleGrid grid = core::SampleGrid::of(input, dims, options.size(), options.scale_factor());
  if (!mode.filter) {
    constexpr std::array kPools = {tarry::adaptive_avg_pool1d, tarry::adaptive_avg_pool2d,
                                   tarry::adaptive_avg_pool3d};
    return kPools[dims - 1](input, grid.sizes);
  }
  if (options.recompute_scale_factor() == true) grid.scales.assign(dims, std::nullopt);
  const bool is_aligned = options.align_corners() == true && mode.filter != Filter::kNearestExact;
  return core::resample(input, grid, {*mode.filter, is_aligned, options.antialias()});
}

}  // namespace tarry::nn
