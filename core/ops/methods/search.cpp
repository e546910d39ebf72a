#include <tarry/search.h>

#include "core/ops/methods.h"

namespace tarry {

// clang-format off
METHOD(nonzero, ())
METHOD(argwhere, ())
METHOD_OF(Pieces, nonzero_numpy, ())
METHOD(masked_select, (const Tensor& mask), mask)
METHOD(bincount, (const OptionalTensor& weights, int64_t minlength), weights, minlength)
METHOD(histc, (int64_t bins, const Scalar& min, const Scalar& max), bins, min, max)
// clang-format on

}  // namespace tarry
