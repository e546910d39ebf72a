#include <tarry/products.h>

#include "core/ops/methods.h"

namespace tarry {

// clang-format off
METHOD(mm, (const Tensor& other), other)
METHOD(bmm, (const Tensor& other), other)
METHOD(matmul, (const Tensor& other), other)
METHOD(mv, (const Tensor& vector), vector)
METHOD(dot, (const Tensor& other), other)
METHOD(vdot, (const Tensor& other), other)
METHOD(inner, (const Tensor& other), other)
METHOD(outer, (const Tensor& other), other)
METHOD(ger, (const Tensor& other), other)
METHOD(kron, (const Tensor& other), other)
METHOD(cross, (const Tensor& other, OptionalInt dim), other, dim)
METHOD(matrix_power, (int64_t n), n)
METHOD(inverse, ())
MUTATOR(addmm, (const Tensor& a, const Tensor& b), a, b)
MUTATOR(addmm, (const Tensor& a, const Tensor& b, const Scalar& beta, const Scalar& alpha),
        a, b, beta, alpha)
MUTATOR(addmv, (const Tensor& a, const Tensor& b, const Scalar& beta, const Scalar& alpha),
        a, b, beta, alpha)
MUTATOR(addr, (const Tensor& a, const Tensor& b, const Scalar& beta, const Scalar& alpha),
        a, b, beta, alpha)
MUTATOR(addbmm, (const Tensor& a, const Tensor& b, const Scalar& beta, const Scalar& alpha),
        a, b, beta, alpha)
MUTATOR(baddbmm, (const Tensor& a, const Tensor& b, const Scalar& beta, const Scalar& alpha),
        a, b, beta, alpha)
// clang-format on

}  // namespace tarry
