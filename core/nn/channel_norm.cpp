#include <tarry/nn/channel_norm.h>

#include <tarry/factories.h>
#include <tarry/nn/init.h>
#include <tarry/normalization.h>

#include "core/nn/layer_call.h"
#include "core/nn/spatial.h"
#include "core/ops/compose.h"
#include "core/ops/normalization.h"

namespace tarry::nn {
namespace {

void check_dims(const Tensor& input, int64_t least, int64_t most) {
  if (input.dim() >= least && input.dim() <= most) return;
  fail(core::call_name(), "the input is {}, but must have {} dimensions", core::describe(input),
       least < most ? streamed(least, " or ", most) : streamed(most));
}

void check_trainable(const Tensor& input) {
  core::check_dims_at_least(input, 2);
  if (input.size(0) * ir::numel(input.sizes().slice(2)) == 1) {
    fail(core::call_name(), "training needs more than one value in a channel, but the input is {}",
         core::describe(input));
  }
}

template <typename Options>
core::ChannelNorm norm_of(const RunningNorm<Options>& module) {
  return {.weight = module.weight,
          .bias = module.bias,
          .running_mean = module.running_mean,
          .running_var = module.running_var,
          .uses_input = module.is_training() || !module.options.track_running_stats(),
          .eps = module.options.eps()};
}

}  // namespace

template <typename Options>
RunningNorm<Options>::RunningNorm(const char* norm_kind, const Options& norm_options)
    : BuiltInLayer(norm_kind), options(norm_options) {
  LAYER_CALL();
  RunningNorm::reset();
}

template <typename Options>
void RunningNorm<Options>::reset() {
  LAYER_CALL();
  const auto add_buffer = [&](const char* name, IntArrayRef sizes, TensorOptions dtype = {}) {
    const bool is_wanted = options.track_running_stats();
    return register_buffer(name,
                           is_wanted ? empty(sizes, dtype.device(get_default_device())) : Tensor());
  };
  weight = add_parameter("weight", options.num_features(), options.affine());
  bias = add_parameter("bias", options.num_features(), options.affine());
  running_mean = add_buffer("running_mean", options.num_features());
  running_var = add_buffer("running_var", options.num_features());
  num_batches_tracked = add_buffer("num_batches_tracked", {}, kInt64);
  reset_parameters();
}

template <typename Options>
void RunningNorm<Options>::reset_parameters() {
  LAYER_CALL();
  reset_running_stats();
  if (!options.affine()) return;
  init::ones_(weight);
  init::zeros_(bias);
}

template <typename Options>
void RunningNorm<Options>::reset_running_stats() {
  LAYER_CALL();
  if (!options.track_running_stats()) return;
  running_mean.zero_();
  running_var.fill_(1);
  num_batches_tracked.zero_();
}

template <typename Options>
std::string RunningNorm<Options>::settings() const {
  const std::optional<double> momentum = options.momentum();
  return streamed(options.num_features(), ", eps=", options.eps(),
                  ", momentum=", momentum ? streamed(*momentum) : "None",
                  ", affine=", options.affine(),
                  ", track_running_stats=", options.track_running_stats());
}

template class RunningNorm<BatchNormOptions>;
template class RunningNorm<InstanceNormOptions>;

template <size_t D>
BatchNormNd<D>::BatchNormNd(const BatchNormOptions& norm_options)
    : RunningNorm(TARRY_SPATIAL_KIND("BatchNorm"), norm_options) {}

template <size_t D>
Tensor BatchNormNd<D>::forward(const Tensor& input) {
  LAYER_CALL();
  check_dims(input, D == 1 ? 2 : D + 2, D + 2);
  const core::ChannelNorm norm = norm_of(*this);
  if (norm.uses_input) check_trainable(input);
  Tensor momentum = core::momentum_for(input, options.momentum().value_or(0));
  if (is_training() && options.track_running_stats() && num_batches_tracked.defined()) {
    num_batches_tracked += 1;
    if (!options.momentum()) momentum = num_batches_tracked.to(kFloat64).reciprocal();
  }
  return norm.over_batch(input, momentum);
}

TARRY_INSTANTIATE_SPATIAL(BatchNormNd);

template <size_t D>
InstanceNormNd<D>::InstanceNormNd(const InstanceNormOptions& norm_options)
    : RunningNorm(TARRY_SPATIAL_KIND("InstanceNorm"), norm_options) {}

template <size_t D>
Tensor InstanceNormNd<D>::forward(const Tensor& input) {
  LAYER_CALL();
  check_dims(input, D + 1, D + 2);
  if (input.dim() == D + 1) return forward(input.unsqueeze(0)).squeeze(0);
  return norm_of(*this).over_instances(input, core::momentum_for(input, options.momentum()));
}

TARRY_INSTANTIATE_SPATIAL(InstanceNormNd);

GroupNormImpl::GroupNormImpl(const GroupNormOptions& norm_options)
    : Cloneable("GroupNorm"), options(norm_options) {
  LAYER_CALL();
  GroupNormImpl::reset();
}

void GroupNormImpl::reset() {
  weight = add_parameter("weight", options.num_channels(), options.affine());
  bias = add_parameter("bias", options.num_channels(), options.affine());
  reset_parameters();
}

void GroupNormImpl::reset_parameters() {
  LAYER_CALL();
  if (!options.affine()) return;
  init::ones_(weight);
  init::zeros_(bias);
}

Tensor GroupNormImpl::forward(const Tensor& input) {
  LAYER_CALL();
  return group_norm(input, options.num_groups(), weight, bias, options.eps());
}

std::string GroupNormImpl::settings() const {
  return streamed(options.num_groups(), ", ", options.num_channels(), ", eps=", options.eps(),
                  ", affine=", options.affine());
}

namespace functional {

Tensor batch_norm(const Tensor& input, const Tensor& running_mean, const Tensor& running_var,
                  const BatchNormFuncOptions& options) {
  TARRY_CALL("batch_norm");
  if (options.training()) check_trainable(input);
  return tarry::batch_norm(input, options.weight(), options.bias(), running_mean, running_var,
                           options.training(), options.momentum(), options.eps(),
                           /*cudnn_enabled=*/false);
}

Tensor instance_norm(const Tensor& input, const InstanceNormFuncOptions& options) {
  TARRY_CALL("instance_norm");
  return tarry::instance_norm(input, options.weight(), options.bias(), options.running_mean(),
                              options.running_var(), options.use_input_stats(), options.momentum(),
                              options.eps(), /*cudnn_enabled=*/false);
}

Tensor group_norm(const Tensor& input, const GroupNormFuncOptions& options) {
  TARRY_CALL("group_norm");
  return tarry::group_norm(input, options.num_groups(), options.weight(), options.bias(),
                           options.eps());
}

}  // namespace functional
}  // namespace tarry::nn
