// Batch, instance, group and local response norms, as modules and as functions.
// tarry/normalization.h has the shapes.
//
//   nn::BatchNorm2d norm(nn::BatchNorm2dOptions(16).momentum(0.01));
//   tarry::Tensor y = norm(x);  // Until norm->eval(), this updates the running statistics.
#pragma once

#include <tarry/nn/spatial.h>

namespace tarry::nn {

struct BatchNormOptions {
  BatchNormOptions(int64_t num_features) : num_features_(num_features) {}

  TARRY_ARG(int64_t, num_features);
  TARRY_ARG(double, eps) = 1e-5;
  // Without one, the running statistics are the plain mean over all batches.
  TARRY_ARG(std::optional<double>, momentum) = 0.1;
  TARRY_ARG(bool, affine) = true;
  TARRY_ARG(bool, track_running_stats) = true;
};
using BatchNorm1dOptions = BatchNormOptions;
using BatchNorm2dOptions = BatchNormOptions;
using BatchNorm3dOptions = BatchNormOptions;

struct InstanceNormOptions {
  InstanceNormOptions(int64_t num_features) : num_features_(num_features) {}

  TARRY_ARG(int64_t, num_features);
  TARRY_ARG(double, eps) = 1e-5;
  TARRY_ARG(double, momentum) = 0.1;
  TARRY_ARG(bool, affine) = false;
  TARRY_ARG(bool, track_running_stats) = false;
};
using InstanceNorm1dOptions = InstanceNormOptions;
using InstanceNorm2dOptions = InstanceNormOptions;
using InstanceNorm3dOptions = InstanceNormOptions;

struct GroupNormOptions {
  GroupNormOptions(int64_t num_groups, int64_t num_channels)
      : num_groups_(num_groups), num_channels_(num_channels) {}

  TARRY_ARG(int64_t, num_groups);
  TARRY_ARG(int64_t, num_channels);
  TARRY_ARG(double, eps) = 1e-5;
  TARRY_ARG(bool, affine) = true;
};

// Divides by (k + alpha * m)^beta, where m is the mean square over `size` neighbouring channels.
struct LocalResponseNormOptions {
  LocalResponseNormOptions(int64_t size) : size_(size) {}

  TARRY_ARG(int64_t, size);
  TARRY_ARG(double, alpha) = 1e-4;
  TARRY_ARG(double, beta) = 0.75;
  TARRY_ARG(double, k) = 1;
};

// The state of a batch or an instance norm.
template <typename Options>
class RunningNorm : public BuiltInLayer {
 public:
  void reset() override;
  void reset_parameters();
  void reset_running_stats();

  Options options;
  Tensor weight;  // These two are undefined without `affine`.
  Tensor bias;
  Tensor running_mean;  // These three are undefined without `track_running_stats`.
  Tensor running_var;
  Tensor num_batches_tracked;

 protected:
  RunningNorm(const char* norm_kind, const Options& norm_options);

 private:
  std::string settings() const override;
};

// For D = 1, an input may also be [N, C].
template <size_t D>
class BatchNormNd : public RunningNorm<BatchNormOptions> {
 public:
  BatchNormNd(const BatchNormOptions& norm_options);

  Tensor forward(const Tensor& input);
};
TARRY_SPATIAL_MODULES(BatchNorm);

// An input may also be a single image.
template <size_t D>
class InstanceNormNd : public RunningNorm<InstanceNormOptions> {
 public:
  InstanceNormNd(const InstanceNormOptions& norm_options);

  Tensor forward(const Tensor& input);
};
TARRY_SPATIAL_MODULES(InstanceNorm);

class GroupNormImpl : public Cloneable<GroupNormImpl, BuiltInLayer> {
 public:
  GroupNormImpl(int64_t num_groups, int64_t num_channels)
      : GroupNormImpl(GroupNormOptions(num_groups, num_channels)) {}
  explicit GroupNormImpl(const GroupNormOptions& norm_options);

  void reset() override;
  void reset_parameters();
  Tensor forward(const Tensor& input);

  GroupNormOptions options;
  Tensor weight;  // Both are undefined without `affine`.
  Tensor bias;

 private:
  std::string settings() const override;
};
TARRY_MODULE(GroupNorm);

TARRY_LAYER(LocalResponseNorm, const Tensor& input);

namespace functional {

using LocalResponseNormFuncOptions = LocalResponseNormOptions;

struct BatchNormFuncOptions {
  TARRY_ARG(Tensor, weight);
  TARRY_ARG(Tensor, bias);
  TARRY_ARG(bool, training) = false;
  TARRY_ARG(double, momentum) = 0.1;
  TARRY_ARG(double, eps) = 1e-5;
};

struct InstanceNormFuncOptions {
  TARRY_ARG(Tensor, running_mean);
  TARRY_ARG(Tensor, running_var);
  TARRY_ARG(Tensor, weight);
  TARRY_ARG(Tensor, bias);
  TARRY_ARG(bool, use_input_stats) = true;
  TARRY_ARG(double, momentum) = 0.1;
  TARRY_ARG(double, eps) = 1e-5;
};

struct GroupNormFuncOptions {
  GroupNormFuncOptions(int64_t num_groups) : num_groups_(num_groups) {}

  TARRY_ARG(int64_t, num_groups);
  TARRY_ARG(Tensor, weight);
  TARRY_ARG(Tensor, bias);
  TARRY_ARG(double, eps) = 1e-5;
};

Tensor batch_norm(const Tensor& input, const Tensor& running_mean, const Tensor& running_var,
                  const BatchNormFuncOptions& options = {});
Tensor instance_norm(const Tensor& input, const InstanceNormFuncOptions& options = {});
Tensor group_norm(const Tensor& input, const GroupNormFuncOptions& options);
Tensor local_response_norm(const Tensor& input, const LocalResponseNormFuncOptions& options);

}  // namespace functional
}  // namespace tarry::nn
