#include <tarry/products.h>

#include "core/ops/methods.h"

namespace tarry {

// clang-format off
METHOD(mm, (const Tensor& other), other)
METHOD(bmm, (const Tensor& other), other)
METHOD(matmul, (const Tensor& other), other)
METHOD(addmm, (const Tensor& a, const Tensor& b), a, b)
METHOD(addmm, (const Tensor& a, const Tensor& b, const Scalar& beta, const Scalar& alpha),
       a, b, beta, alpha)
// clang-format on

}  // namespace tarry
