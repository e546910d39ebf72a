#include <tarry/out.h>
#include <tarry/pointwise.h>
#include <tarry/reductions.h>

#include "core/ops/compose.h"
#include "core/ops/copy.h"

namespace tarry {

Tensor& core::store_out(Tensor& out, const Tensor& result) {
  if (is_tracked(out) || is_tracked(result)) {
    fail(call_name(), "has no gradient, but one of its tensors requires grad");
  }
  check_same_device(out, result);
  if (out.sizes() != result.sizes() && can_cast(result.dtype(), out.dtype())) {
    out.set_data(filled(result.sizes(), 0, out.options()));
  }
  store(out, result);
  return out;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and parameter lists.
#define OUT(name, parameters, ...)                  \
  Tensor& name##_out parameters {                   \
    TARRY_CALL(#name "_out");                       \
    return core::store_out(out, name(__VA_ARGS__)); \
  }

#define UNARY(name) OUT(name, (Tensor & out, const Tensor& self), self)
#define BINARY(name)                                                              \
  OUT(name, (Tensor & out, const Tensor& self, const Tensor& other), self, other) \
  OUT(name, (Tensor & out, const Tensor& self, const Scalar& other), self, other)
// NOLINTEND(bugprone-macro-parentheses)

TARRY_UNARY_OPS(UNARY)
TARRY_BINARY_OPS(BINARY)

// clang-format off
OUT(add, (Tensor& out, const Tensor& self, const Tensor& other, const Scalar& alpha),
    self, other, alpha)
OUT(sub, (Tensor& out, const Tensor& self, const Tensor& other, const Scalar& alpha),
    self, other, alpha)
OUT(div, (Tensor& out, const Tensor& self, const Tensor& other,
          std::optional<std::string_view> rounding_mode), self, other, rounding_mode)
OUT(clamp, (Tensor& out, const Tensor& self, const std::optional<Scalar>& min,
            const std::optional<Scalar>& max), self, min, max)
OUT(where, (Tensor& out, const Tensor& condition, const Tensor& self, const Tensor& other),
    condition, self, other)
OUT(lerp, (Tensor& out, const Tensor& self, const Tensor& end, const Scalar& weight),
    self, end, weight)
OUT(addcmul, (Tensor& out, const Tensor& self, const Tensor& a, const Tensor& b,
              const Scalar& value), self, a, b, value)
OUT(addcdiv, (Tensor& out, const Tensor& self, const Tensor& a, const Tensor& b,
              const Scalar& value), self, a, b, value)
OUT(sum, (Tensor& out, const Tensor& self, OptionalIntArrayRef dims, bool keepdim),
    self, dims, keepdim, out.scalar_type())
OUT(mean, (Tensor& out, const Tensor& self, OptionalIntArrayRef dims, bool keepdim),
    self, dims, keepdim, out.scalar_type())
OUT(cumsum, (Tensor& out, const Tensor& self, int64_t dim), self, dim, out.scalar_type())
// clang-format on

}  // namespace tarry
