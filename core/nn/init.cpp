#include <tarry/nn/init.h>

#include <cmath>

#include "core/record/call.h"
#include "ir/fail.h"
#include "ir/type.h"

namespace tarry::nn::init {
namespace {

// How many inputs feed one output (dim 1), or how many outputs one input feeds (dim 0).
double fan(const Tensor& weight, int64_t dim) {
  if (weight.dim() < 2) {
    fail(core::call_name(), "the tensor is {}, but a weight has at least two dimensions",
         ir::to_string(weight.sizes()));
  }
  if (weight.numel() == 0) return 1;  // Any finite scale will do for no elements.
  return static_cast<double>(weight.size(dim) * ir::numel(weight.sizes().slice(2)));
}

double kaiming_deviation(const Tensor& weight, double slope) {
  return std::sqrt(2 / ((1 + slope * slope) * fan(weight, 1)));
}

double xavier_deviation(const Tensor& weight, double gain) {
  return gain * std::sqrt(2 / (fan(weight, 0) + fan(weight, 1)));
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

Tensor kaiming_uniform_(const Tensor& tensor, double a) {
  TARRY_CALL("init::kaiming_uniform_");
  return centred_uniform(tensor, kaiming_deviation(tensor, a));
}

Tensor kaiming_normal_(const Tensor& tensor, double a) {
  TARRY_CALL("init::kaiming_normal_");
  return normal_(tensor, 0, kaiming_deviation(tensor, a));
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
