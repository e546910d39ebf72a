// Ops that store their result in a given tensor. It keeps its dtype, and if its sizes differ it
// gets a new storage. None of them may need a gradient.
//
//   tarry::Tensor total = tarry::empty({0});
//   tarry::add_out(total, x, y);
#pragma once

#include <tarry/tensor.h>

namespace tarry {

#define TARRY_UNARY(name) Tensor& name##_out(Tensor& out, const Tensor& self);
#define TARRY_BINARY(name)                                                  \
  Tensor& name##_out(Tensor& out, const Tensor& self, const Tensor& other); \
  Tensor& name##_out(Tensor& out, const Tensor& self, const Scalar& other);
TARRY_UNARY_OPS(TARRY_UNARY)
TARRY_BINARY_OPS(TARRY_BINARY)
#undef TARRY_UNARY
#undef TARRY_BINARY

Tensor& add_out(Tensor& out, const Tensor& self, const Tensor& other, const Scalar& alpha);
Tensor& sub_out(Tensor& out, const Tensor& self, const Tensor& other, const Scalar& alpha);
Tensor& div_out(Tensor& out, const Tensor& self, const Tensor& other,
                std::optional<std::string_view> rounding_mode);
Tensor& clamp_out(Tensor& out, const Tensor& self, const std::optional<Scalar>& min,
                  const std::optional<Scalar>& max = {});
Tensor& where_out(Tensor& out, const Tensor& condition, const Tensor& self, const Tensor& other);
Tensor& lerp_out(Tensor& out, const Tensor& self, const Tensor& end, const Scalar& weight);
Tensor& addcmul_out(Tensor& out, const Tensor& self, const Tensor& a, const Tensor& b,
                    const Scalar& value = 1);
Tensor& addcdiv_out(Tensor& out, const Tensor& self, const Tensor& a, const Tensor& b,
                    const Scalar& value = 1);

// These work in the dtype of `out`.
Tensor& sum_out(Tensor& out, const Tensor& self, OptionalIntArrayRef dims, bool keepdim = false);
Tensor& mean_out(Tensor& out, const Tensor& self, OptionalIntArrayRef dims, bool keepdim = false);
Tensor& cumsum_out(Tensor& out, const Tensor& self, int64_t dim);

}  // namespace tarry
