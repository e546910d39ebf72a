#include <tarry/gather.h>

#include "core/ops/methods.h"

namespace tarry {

// clang-format off
METHOD(gather, (int64_t dim, const Tensor& index), dim, index)
METHOD(index_select, (int64_t dim, const Tensor& index), dim, index)
MUTATOR(scatter, (int64_t dim, const Tensor& index, const Tensor& source), dim, index, source)
MUTATOR(scatter, (int64_t dim, const Tensor& index, const Scalar& value), dim, index, value)
MUTATOR(scatter_add, (int64_t dim, const Tensor& index, const Tensor& source), dim, index, source)
// clang-format on

}  // namespace tarry
