#include <tarry/nn/init.h>

#include <tarry/factories.h>
#include <tarry/pointwise.h>
#include <tarry/random.h>
#include <tarry/shape.h>

#include <cmath>

#include "core/ops/compose.h"
#include "core/sharding/factories.h"

namespace tarry::nn::init {
namespace {

void check_dims(const Tensor& tensor, int64_t least, int64_t most, const char* rule) {
  if (tensor.dim() >= least && tensor.dim() <= most) return;
  fail(core::call_name(), "the tensor is {}, but {}", ir::to_string(tensor.sizes()), rule);
}

void check_weight(const Tensor& tensor) {
  check_dims(tensor, 2, INT64_MAX, "a weight has at least two dimensions");
}

void check_matrix(const Tensor& tensor) { check_dims(tensor, 2, 2, "must be a matrix"); }

// Any finite scale will do for no elements.
double inverse_root(int64_t fan) { return 1 / std::sqrt(std::max<int64_t>(fan, 1)); }

double kaiming_deviation(const Tensor& weight, double slope, FanModeType mode,
                         NonlinearityType nonlinearity) {
  const auto [in, out] = _calculate_fan_in_and_fan_out(weight);
  const bool is_by_inputs = std::holds_alternative<enumtype::kFanIn>(mode);
  return calculate_gain(nonlinearity, slope) * inverse_root(is_by_inputs ? in : out);
}

double xavier_deviation(const Tensor& weight, double gain) {
  const auto [in, out] = _calculate_fan_in_and_fan_out(weight);
  return gain * std::sqrt(2) * inverse_root(in + out);
}

// Gram-Schmidt by halves, so that the work is in a few large products. Projecting a second time
// removes what rounding left of the first.
Tensor orthonormal_rows(const Tensor& matrix) {
  if (matrix.size(0) == 1) return matrix / matrix.norm();
  const int64_t half = matrix.size(0) / 2;
  const Tensor first = orthonormal_rows(matrix.slice(0, 0, half));
  Tensor rest = matrix.slice(0, half);
  for (int pass = 0; pass < 2; ++pass) rest = rest - rest.mm(first.t()).mm(first);
  return cat({first, orthonormal_rows(rest)});
}

Tensor centred_uniform(const Tensor& tensor, double deviation) {
  const double bound = std::sqrt(3.0) * deviation;
  return uniform_(tensor, -bound, bound);
}

}  // namespace

Tensor constant_(const Tensor& tensor, Scalar value) {
  TARRY_CALL("init::constant_");
  tensor.detach().fill_(value);
  return tensor;
}

Tensor zeros_(const Tensor& tensor) {
  TARRY_CALL("init::zeros_");
  return constant_(tensor, 0);
}

Tensor ones_(const Tensor& tensor) {
  TARRY_CALL("init::ones_");
  return constant_(tensor, 1);
}

Tensor uniform_(const Tensor& tensor, double low, double high) {
  TARRY_CALL("init::uniform_");
  tensor.detach().uniform_(low, high);
  return tensor;
}

Tensor normal_(const Tensor& tensor, double mean, double std) {
  TARRY_CALL("init::normal_");
  tensor.detach().normal_(mean, std);
  return tensor;
}

Tensor eye_(const Tensor& matrix) {
  TARRY_CALL("init::eye_");
  check_matrix(matrix);
  matrix.detach().copy_(eye(matrix.size(0), matrix.size(1), matrix.options()));
  return matrix;
}

Tensor dirac_(const Tensor& tensor) {
  TARRY_CALL("init::dirac_");
  check_dims(tensor, 3, 5, "a convolution's weight has three to five dimensions");
  Tensor centres = zeros_(tensor).detach();
  while (centres.dim() > 2) centres = centres.select(2, centres.size(2) / 2);
  eye_(centres);
  return tensor;
}

Tensor sparse_(const Tensor& matrix, double sparsity, double std) {
  TARRY_CALL("init::sparse_");
  check_matrix(matrix);
  const double share = std::ceil(sparsity * static_cast<double>(matrix.size(0)));
  const Tensor shuffled = rand_like(matrix, kFloat32).argsort(0);
  normal_(matrix, 0, std).detach().masked_fill_(shuffled < share, 0);
  return matrix;
}

Tensor orthogonal_(const Tensor& tensor, double gain) {
  TARRY_CALL("init::orthogonal_");
  check_weight(tensor);
  core::check_real(tensor.dtype());
  if (tensor.numel() == 0) return tensor;
  const int64_t rows = tensor.size(0);
  const int64_t columns = tensor.numel() / rows;
  const core::PlacedLike scope(core::array_of(tensor));
  const Tensor basis = orthonormal_rows(
      randn({std::min(rows, columns), std::max(rows, columns)}, core::beside(tensor, kFloat64)));
  tensor.detach().copy_((rows <= columns ? basis : basis.t()).reshape(tensor.sizes()) * gain);
  return tensor;
}

double calculate_gain(NonlinearityType nonlinearity, double param) {
  if (std::holds_alternative<enumtype::kTanh>(nonlinearity)) return 5.0 / 3;
  if (std::holds_alternative<enumtype::kReLU>(nonlinearity)) return std::sqrt(2);
  if (!std::holds_alternative<enumtype::kLeakyReLU>(nonlinearity)) return 1;
  return std::sqrt(2 / (1 + param * param));
}

std::tuple<int64_t, int64_t> _calculate_fan_in_and_fan_out(const Tensor& tensor) {
  TARRY_CALL("init::_calculate_fan_in_and_fan_out");
  check_weight(tensor);
  const int64_t kernel = ir::numel(tensor.sizes().slice(2));
  return {tensor.size(1) * kernel, tensor.size(0) * kernel};
}

Tensor kaiming_uniform_(const Tensor& tensor, double a, FanModeType mode,
                        NonlinearityType nonlinearity) {
  TARRY_CALL("init::kaiming_uniform_");
  return centred_uniform(tensor, kaiming_deviation(tensor, a, mode, nonlinearity));
}

Tensor kaiming_normal_(const Tensor& tensor, double a, FanModeType mode,
                       NonlinearityType nonlinearity) {
  TARRY_CALL("init::kaiming_normal_");
  return normal_(tensor, 0, kaiming_deviation(tensor, a, mode, nonlinearity));
}

Tensor xavier_uniform_(const Tensor& tensor, double gain) {
  TARRY_CALL("init::xavier_uniform_");
  return centred_uniform(tensor, xavier_deviation(tensor, gain));
}

Tensor xavier_normal_(const Tensor& tensor, double gain) {
  TARRY_CALL("init::xavier_normal_");
  return normal_(tensor, 0, xavier_deviation(tensor, gain));
}

}  // namespace tarry::nn::init
