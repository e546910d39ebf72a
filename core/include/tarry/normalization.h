// Norms over the channels of [N, C, sizes...]. Each optional tensor has one element for a channel,
// and may also be undefined. f16 and bf16 inputs may have f32 ones. `cudnn_enabled` has no effect.
//
//   tarry::Tensor y = tarry::group_norm(x, /*num_groups=*/8, weight, bias);
#pragma once

#include <tarry/tensor.h>

namespace tarry {

// While training it uses the batch's statistics, and moves the running ones toward them in place.
Tensor batch_norm(const Tensor& input, const std::optional<Tensor>& weight,
                  const std::optional<Tensor>& bias, const std::optional<Tensor>& running_mean,
                  const std::optional<Tensor>& running_var, bool training, double momentum,
                  double eps, bool cudnn_enabled);

// The same, but each image has statistics of its own.
Tensor instance_norm(const Tensor& input, const std::optional<Tensor>& weight,
                     const std::optional<Tensor>& bias, const std::optional<Tensor>& running_mean,
                     const std::optional<Tensor>& running_var, bool use_input_stats,
                     double momentum, double eps, bool cudnn_enabled);

Tensor group_norm(const Tensor& input, int64_t num_groups, const std::optional<Tensor>& weight = {},
                  const std::optional<Tensor>& bias = {}, double eps = 1e-5,
                  bool cudnn_enabled = true);

}  // namespace tarry
