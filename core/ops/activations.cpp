// Each is written with where(), so that at a kink the gradient is that of the side LibTorch takes.
#include <tarry/activations.h>
#include <tarry/pointwise.h>
#include <tarry/random.h>

#include "core/ops/compose.h"
#include "core/ops/copy.h"

namespace tarry {

using namespace core;

namespace {

// Half inputs are rounded once, at the end.
template <typename Formula>
Tensor on_reals(const Tensor& self, const Formula& formula) {
  check_real(self.dtype());
  return formula(widened(self)).to(self.dtype());
}

// So that a limit never promotes an integer tensor.
Scalar in_kind_of(const Tensor& self, const Scalar& number) {
  return self.is_floating_point() ? number : Scalar(number.toLong());
}

Tensor with_negative_slopes(const Tensor& x, const Tensor& slopes) {
  return x * where(x > 0, 1, slopes);
}

}  // namespace

Tensor relu6(const Tensor& self) {
  TARRY_CALL("relu6");
  return hardtanh(self, 0, 6);
}

Tensor leaky_relu(const Tensor& self, const Scalar& negative_slope) {
  TARRY_CALL("leaky_relu");
  check_real(self.dtype());
  return where(self > 0, self, self * negative_slope);
}

Tensor rrelu(const Tensor& self, const Scalar& lower, const Scalar& upper, bool training) {
  TARRY_CALL("rrelu");
  const double low = lower.toDouble();
  const double high = upper.toDouble();
  if (!(low <= high)) fail(call_name(), "lower is {}, but must be at most upper, {}", low, high);
  if (!training) return leaky_relu(self.contiguous(), (low + high) / 2);
  return on_reals(self.contiguous(), [&](const Tensor& x) {
    return with_negative_slopes(x, rand_like(x) * (high - low) + low);
  });
}

Tensor prelu(const Tensor& self, const Tensor& weight) {
  TARRY_CALL("prelu");
  check_real(self.dtype());
  check_same_dtype(self, weight);
  const int64_t channels = self.dim() > 1 ? self.size(1) : 1;
  if (weight.dim() > 1 || (weight.numel() != 1 && weight.numel() != channels)) {
    fail(call_name(), "{} needs one slope, or a vector of one for each channel, but got {}",
         describe(self), describe(weight));
  }
  DimVector sizes(self.dim(), 1);
  if (self.dim() > 1) sizes[1] = weight.numel();
  return with_negative_slopes(self, weight.reshape(sizes));
}

Tensor elu(const Tensor& self, const Scalar& alpha, const Scalar& scale,
           const Scalar& input_scale) {
  TARRY_CALL("elu");
  return on_reals(self, [&](const Tensor& x) {
    // The side that is not taken must not overflow, or its gradient would be 0 * infinity.
    const Tensor is_low = x <= 0;
    return where(is_low, (where(is_low, x, 0) * input_scale).expm1() * alpha, x) * scale;
  });
}

Tensor selu(const Tensor& self) {
  TARRY_CALL("selu");
  return elu(self, 1.6732632423543772, 1.0507009873554805);
}

Tensor celu(const Tensor& self, const Scalar& alpha) {
  TARRY_CALL("celu");
  if (alpha.toDouble() == 0) fail(call_name(), "alpha is a divisor, so it must not be zero");
  return elu(self, alpha, 1, 1 / alpha.toDouble());
}

Tensor softplus(const Tensor& self, const Scalar& beta, const Scalar& limit) {
  TARRY_CALL("softplus");
  return on_reals(self, [&](const Tensor& x) {
    const Tensor scaled = x * beta;
    const Tensor is_linear = scaled > limit;
    return where(is_linear, x, where(is_linear, 0, scaled).exp().log1p() / beta);
  });
}

Tensor mish(const Tensor& self) {
  TARRY_CALL("mish");
  return on_reals(self, [](const Tensor& x) { return x * softplus(x).tanh(); });
}

Tensor log_sigmoid(const Tensor& self) {
  TARRY_CALL("log_sigmoid");
  return on_reals(self.contiguous(), [](const Tensor& x) {
    const Tensor is_negative = x < 0;
    return where(is_negative, x, 0) - where(is_negative, x, -x).exp().log1p();
  });
}

Tensor glu(const Tensor& self, int64_t dim) {
  TARRY_CALL("glu");
  dim = existing_dim(self, dim);
  if (self.size(dim) % 2 != 0) {
    fail(call_name(), "dim {} of {} must be of even size, to be halved", dim, describe(self));
  }
  return on_reals(self, [&](const Tensor& x) {
    const int64_t half = x.size(dim) / 2;
    const std::vector<Tensor> halves = x.split_with_sizes({half, half}, dim);
    return halves[0] * halves[1].sigmoid();
  });
}

Tensor hardtanh(const Tensor& self, const Scalar& min_val, const Scalar& max_val) {
  TARRY_CALL("hardtanh");
  check_not_bool(self.dtype());
  if (self.dtype() == kUInt8 && min_val.toDouble() < 0) {
    fail(call_name(), "min_val is {}, which {} cannot hold", min_val.toDouble(), describe(self));
  }
  const Scalar low = in_kind_of(self, min_val);
  const Scalar high = in_kind_of(self, max_val);
  const Tensor raised = where(self <= low, low, self);
  return where(raised >= high, high, raised);
}

Tensor hardsigmoid(const Tensor& self) {
  TARRY_CALL("hardsigmoid");
  return on_reals(self, [](const Tensor& x) { return relu6(x + 3) / 6; });
}

Tensor hardswish(const Tensor& self) {
  TARRY_CALL("hardswish");
  return on_reals(self, [](const Tensor& x) { return x * hardsigmoid(x); });
}

Tensor threshold(const Tensor& self, const Scalar& limit, const Scalar& value) {
  TARRY_CALL("threshold");
  check_not_bool(self.dtype());
  return where(self <= in_kind_of(self, limit), in_kind_of(self, value), self);
}

Tensor hardshrink(const Tensor& self, const Scalar& lambda) {
  TARRY_CALL("hardshrink");
  check_real(self.dtype());
  return where(self.detach().abs() <= lambda, 0, self);
}

Tensor softshrink(const Tensor& self, const Scalar& lambda) {
  TARRY_CALL("softshrink");
  if (!(lambda.toDouble() >= 0)) {
    fail(call_name(), "lambda is {}, but must not be negative", lambda.toDouble());
  }
  return on_reals(self, [&](const Tensor& x) {
    return where(x.detach().abs() <= lambda, 0, where(x > 0, x - lambda, x + lambda));
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a name and a parameter list.
#define IN_PLACE(name, parameters, ...)                     \
  Tensor& name##_ parameters {                              \
    TARRY_CALL(#name "_");                                  \
    return in_place(self, name __VA_OPT__(, ) __VA_ARGS__); \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
IN_PLACE(relu6, (const Tensor& self))
IN_PLACE(leaky_relu, (const Tensor& self, const Scalar& negative_slope), negative_slope)
IN_PLACE(rrelu, (const Tensor& self, const Scalar& lower, const Scalar& upper, bool training),
         lower, upper, training)
IN_PLACE(elu, (const Tensor& self, const Scalar& alpha, const Scalar& scale,
               const Scalar& input_scale), alpha, scale, input_scale)
IN_PLACE(selu, (const Tensor& self))
IN_PLACE(celu, (const Tensor& self, const Scalar& alpha), alpha)
IN_PLACE(gelu, (const Tensor& self, std::string_view approximate), approximate)
IN_PLACE(mish, (const Tensor& self))
IN_PLACE(hardtanh, (const Tensor& self, const Scalar& min_val, const Scalar& max_val),
         min_val, max_val)
IN_PLACE(hardsigmoid, (const Tensor& self))
IN_PLACE(hardswish, (const Tensor& self))
IN_PLACE(threshold, (const Tensor& self, const Scalar& limit, const Scalar& value), limit, value)
// clang-format on

}  // namespace tarry
