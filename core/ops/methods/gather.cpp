#include <tarry/gather.h>

#include "core/ops/methods.h"

namespace tarry {

// clang-format off
METHOD(gather, (int64_t dim, const Tensor& index, bool sparse_grad), dim, index, sparse_grad)
METHOD(take_along_dim, (const Tensor& indices, OptionalInt dim), indices, dim)
METHOD(take, (const Tensor& index), index)
METHOD(index_select, (int64_t dim, const Tensor& index), dim, index)
MUTATOR(scatter, (int64_t dim, const Tensor& index, const Tensor& source), dim, index, source)
MUTATOR(scatter, (int64_t dim, const Tensor& index, const Scalar& value), dim, index, value)
MUTATOR(scatter_add, (int64_t dim, const Tensor& index, const Tensor& source), dim, index, source)
MUTATOR(scatter, (int64_t dim, const Tensor& index, const Tensor& source, std::string_view reduce), dim, index, source, reduce)
MUTATOR(scatter, (int64_t dim, const Tensor& index, const Scalar& value, std::string_view reduce), dim, index, value, reduce)
MUTATOR(scatter_reduce, (int64_t dim, const Tensor& index, const Tensor& source, std::string_view reduce, bool include_self), dim, index, source, reduce, include_self)
MUTATOR(index_copy, (int64_t dim, const Tensor& index, const Tensor& source), dim, index, source)
MUTATOR(index_add, (int64_t dim, const Tensor& index, const Tensor& source, const Scalar& alpha), dim, index, source, alpha)
MUTATOR(index_reduce, (int64_t dim, const Tensor& index, const Tensor& source, std::string_view reduce, bool include_self), dim, index, source, reduce, include_self)
MUTATOR(index_fill, (int64_t dim, const Tensor& index, const Scalar& value), dim, index, value)
MUTATOR(index_fill, (int64_t dim, const Tensor& index, const Tensor& value), dim, index, value)
MUTATOR(put, (const Tensor& index, const Tensor& source, bool accumulate), index, source, accumulate)
MUTATOR(masked_scatter, (const Tensor& mask, const Tensor& source), mask, source)
// clang-format on

}  // namespace tarry
