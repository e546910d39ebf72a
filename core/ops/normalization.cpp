#include "core/ops/normalization.h"

#include <tarry/autograd.h>
#include <tarry/normalization.h>
#include <tarry/pointwise.h>

#include "core/autograd/gradient.h"
#include "core/ops/windows.h"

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

// Dense, wide, and with at least one dimension of pixels. It otherwise keeps its sizes, so that
// the norm's last step fuses with the activation that follows.
Tensor images_of(const Tensor& input) {
  const Tensor x = widened(input).contiguous();
  return x.dim() > 2 ? x : x.unsqueeze(2);
}

// To broadcast against `x`.
Tensor per_channel(const Tensor& values, const Tensor& x, double fallback = 0) {
  const Tensor vector =
      values.defined() ? widened(values).flatten() : x.new_full(x.size(1), fallback);
  return placed_at(vector, x, 1);
}

// Subtracting the mean first keeps the variance accurate when the mean is large.
struct Moments {
  Moments(const Tensor& x, IntArrayRef dims)
      : mean(x.mean(dims, /*keepdim=*/true)),
        centred(x - mean),
        variance((centred * centred).mean(dims, /*keepdim=*/true)) {}

  Tensor mean, centred, variance;
};

// The operands are x, the weight, the bias and eps; the statistics are the mean and the variance;
// the attributes are the dimensions. It makes fewer passes over x than its parts' gradients would.
std::vector<Tensor> norm_gradients(Context& c) {
  const IntArrayRef dims = c.attrs();
  // The saved statistics have no history, which a second derivative needs.
  const Tensor centred = c.a() - (grad_enabled ? c.a().mean(dims, true) : c.result(1));
  const Tensor variance = grad_enabled ? centred.square().mean(dims, true) : c.result(2);
  const Tensor rstd = (variance + c.operand(3).scalar()).rsqrt();
  const Tensor weighted = c.grad() * centred;
  const Tensor d_bias = c.grad().sum(dims, true);
  const Tensor d_weight = weighted.sum(dims, true) * rstd;
  const int64_t count = centred.numel() / variance.numel();
  const Tensor shift = d_bias / count;
  const Tensor slope = d_weight * rstd / count;
  const Tensor scale = rstd * c.b();
  return {(c.grad() - shift - centred * slope) * scale, sum_to(d_weight, c.sizes(1)),
          sum_to(d_bias, c.sizes(2))};
}

template <size_t kOperand>
constexpr Partial kNormPartial = {kA | kB | kStatistics,
                                  [](Context& c) { return c.joint(norm_gradients, kOperand); }};
constexpr Gradient kNormGradient = {kNormPartial<0>, kNormPartial<1>, kNormPartial<2>};

Tensor scaled(const Tensor& centred, const Tensor& variance, const ChannelNorm& norm) {
  const Tensor scale = (variance + norm.eps).rsqrt() * per_channel(norm.weight, centred, 1);
  const Tensor bias = per_channel(norm.bias, centred);
  return centred * scale + bias;
}

// The running variance is unbiased. The write is not counted, as LibTorch's is not.
void update_running(const ChannelNorm& norm, const Moments& moments, const Tensor& momentum) {
  if (!norm.running_mean.defined()) return;
  const auto move = [&](const Tensor& running, const Tensor& statistics) {
    const Tensor target = statistics.mean(0).view(running.sizes());
    running.data().copy_(target * momentum + widened(running) * (1 - momentum));
  };
  const int64_t count = moments.centred.numel() / moments.mean.numel();
  move(norm.running_mean, moments.mean);
  move(norm.running_var, moments.variance * count / (count - 1));
}

Tensor by_own_statistics(const Tensor& x, IntArrayRef dims, const ChannelNorm& norm,
                         const Tensor& momentum) {
  std::vector<Tensor> results;
  {
    const NoGradGuard untracked;
    const Moments moments(x, dims);
    update_running(norm, moments, momentum);
    results = {scaled(moments.centred, moments.variance, norm), moments.mean, moments.variance};
  }
  const Tensor weight = per_channel(norm.weight, x, 1);
  const Tensor bias = per_channel(norm.bias, x);
  const Operand operands[] = {x, weight, bias, norm.eps};
  if (any_tracked(operands)) track(kNormGradient, operands, dims, results);
  return results[0];
}

// The statistics are over the pixels and `dims`.
Tensor normalized(const Tensor& input, DimVector dims, const ChannelNorm& norm,
                  const Tensor& momentum) {
  check_operands(input, norm);
  const Tensor x = images_of(input);
  for (int64_t dim = 2; dim < x.dim(); ++dim) dims.push_back(dim);
  Tensor y;
  if (!norm.uses_input) {
    y = scaled(x - per_channel(norm.running_mean.detach(), x),
               per_channel(norm.running_var.detach(), x), norm);
  } else {
    y = x.numel() > 0 ? by_own_statistics(x, dims, norm, momentum)
                      : scaled(x, x.new_ones({}), norm);
  }
  return reshaped(y.to(input.dtype()), input.sizes());
}

Tensor or_undefined(const std::optional<Tensor>& tensor) { return tensor.value_or(Tensor()); }

}  // namespace

Tensor ChannelNorm::over_batch(const Tensor& input, const Tensor& momentum) const {
  return normalized(input, {0}, *this, momentum);
}

Tensor ChannelNorm::over_instances(const Tensor& input, const Tensor& momentum) const {
  return normalized(input, {}, *this, momentum);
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
  const Moments moments(images_of(input).flatten(2).unflatten(1, {num_groups, per_group}), {2, 3});
  const Tensor variances = moments.variance.expand({-1, -1, per_group, -1}).flatten(1, 2);
  const Tensor y = scaled(moments.centred.flatten(1, 2), variances, norm);
  return reshaped(y.to(input.dtype()), input.sizes());
}

}  // namespace tarry
