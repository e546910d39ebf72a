#include <tarry/indexing.h>

#include "core/ops/methods.h"

namespace tarry {

// clang-format off
METHOD(index, (const IndexList& indices), indices)
METHOD(index_put, (const IndexList& indices, const Tensor& values, bool accumulate), indices, values, accumulate)
METHOD_OF(Tensor&, index_put_, (const IndexList& indices, const Tensor& values, bool accumulate), indices, values, accumulate)
// clang-format on

}  // namespace tarry
