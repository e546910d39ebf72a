#include "core/ops/normalization.h"

#include <tarry/autograd.h>
#include <tarry/normalization.h>
#include <tarry/pointwise.h>

#include "core/ops/compose.h"

namespace tarry {

using namespace core;

namespace {

void check_operands(const Tensor& input, const ChannelNorm& norm) {
  check_dims_at_least(input, 2);
  check_real(input.dtype());
  for (const Tensor* tensor : {&norm.weight, &norm.bias, &norm.running_mean, &norm.running_var}) {
    if (!tensor->defined()) continue;
    if (tensor->dtype() != ir::wide(input.dtype())) check_same_dtype(input, *tensor);
    if (tensor->numel() != input.size(1)) {
      fail(call_name(), "{} must have one element for each channel of {}", describe(*tensor),
           describe(input));
    }
  }
  const bool has_mean = norm.running_mean.defined();
  if (has_mean != norm.running_var.defined() || (!has_mean && !norm.uses_input)) {
    fail(call_name(), "needs both running_mean and running_var, or in training neither");
  }
}

// [N, C, pixels]
Tensor by_channel(const Tensor& input) {
  return widened(input).reshape({input.size(0), input.size(1), ir::numel(input.sizes().slice(2))});
}

// [C, 1]
Tensor as_column(const Tensor& per_channel) {
  return widened(per_channel).reshape({per_channel.numel(), 1});
}

// Subtracting the mean first keeps the variance accurate when the mean is large.
struct Moments {
  Moments(const Tensor& x, IntArrayRef dims)
      : mean(x.mean(dims, /*keepdim=*/true)),
        centred(x - mean),
        variance((centred * centred).mean(dims, /*keepdim=*/true)) {}

  Tensor mean, centred, variance;
};

Tensor scaled(const Tensor& centred, const Tensor& variance, const ChannelNorm& norm,
              const Tensor& input) {
  Tensor scale = (variance + norm.eps).rsqrt();
  if (norm.weight.defined()) scale = scale * as_column(norm.weight);
  Tensor y = centred * scale;
  if (norm.bias.defined()) y = y + as_column(norm.bias);
  return reshaped(y.to(input.dtype()), input.sizes());
}

// The running variance is unbiased. The write is not counted, as LibTorch's is not.
void update_running(const ChannelNorm& norm, const Moments& moments, const Tensor& momentum) {
  if (!norm.running_mean.defined() || moments.centred.numel() == 0) return;
  const NoGradGuard untracked;
  const auto move = [&](const Tensor& running, const Tensor& statistics) {
    const Tensor target = statistics.mean(0).view(running.sizes());
    running.data().copy_(target * momentum + widened(running) * (1 - momentum));
  };
  const int64_t count = moments.centred.numel() / moments.mean.numel();
  move(norm.running_mean, moments.mean);
  move(norm.running_var, moments.variance * count / (count - 1));
}

Tensor normalized(const Tensor& input, IntArrayRef dims, const ChannelNorm& norm,
                  const Tensor& momentum) {
  check_operands(input, norm);
  const Tensor x = by_channel(input);
  if (!norm.uses_input) {
    return scaled(x - as_column(norm.running_mean.detach()), as_column(norm.running_var.detach()),
                  norm, input);
  }
  // The statistics of nothing are NaN, which must not reach the weight's gradient.
  if (x.numel() == 0) return scaled(x, x.new_ones({}), norm, input);
  const Moments moments(x, dims);
  update_running(norm, moments, momentum);
  return scaled(moments.centred, moments.variance, norm, input);
}

Tensor or_undefined(const std::optional<Tensor>& tensor) { return tensor.value_or(Tensor()); }

}  // namespace

Tensor ChannelNorm::over_batch(const Tensor& input, const Tensor& momentum) const {
  return normalized(input, {0, 2}, *this, momentum);
}

Tensor ChannelNorm::over_instances(const Tensor& input, const Tensor& momentum) const {
  return normalized(input, 2, *this, momentum);
}

Tensor core::momentum_for(const Tensor& input, double momentum) {
  return filled({}, momentum, beside(input, kFloat64));
}

Tensor batch_norm(const Tensor& input, const std::optional<Tensor>& weight,
                  const std::optional<Tensor>& bias, const std::optional<Tensor>& running_mean,
                  const std::optional<Tensor>& running_var, bool training, double momentum,
                  double eps, bool /*cudnn_enabled*/) {
  TARRY_CALL("batch_norm");
  const ChannelNorm norm = {
      or_undefined(weight),      or_undefined(bias), or_undefined(running_mean),
      or_undefined(running_var), training,           eps};
  return norm.over_batch(input, momentum_for(input, momentum));
}

Tensor instance_norm(const Tensor& input, const std::optional<Tensor>& weight,
                     const std::optional<Tensor>& bias, const std::optional<Tensor>& running_mean,
                     const std::optional<Tensor>& running_var, bool use_input_stats,
                     double momentum, double eps, bool /*cudnn_enabled*/) {
  TARRY_CALL("instance_norm");
  const ChannelNorm norm = {
      or_undefined(weight),      or_undefined(bias), or_undefined(running_mean),
      or_undefined(running_var), use_input_stats,    eps};
  return norm.over_instances(input, momentum_for(input, momentum));
}

Tensor group_norm(const Tensor& input, int64_t num_groups, const std::optional<Tensor>& weight,
                  const std::optional<Tensor>& bias, double eps, bool /*cudnn_enabled*/) {
  TARRY_CALL("group_norm");
  const ChannelNorm norm = {.weight = or_undefined(weight), .bias = or_undefined(bias), .eps = eps};
  check_operands(input, norm);
  if (num_groups < 1 || input.size(1) % num_groups != 0) {
    fail(call_name(), "the channels of {} cannot be split into {} groups", describe(input),
         num_groups);
  }
  const int64_t per_group = input.size(1) / num_groups;
  const Moments moments(by_channel(input).unflatten(1, {num_groups, per_group}), {2, 3});
  const Tensor variances = moments.variance.expand({-1, -1, per_group, -1}).flatten(1, 2);
  return scaled(moments.centred.flatten(1, 2), variances, norm, input);
}

}  // namespace tarry
