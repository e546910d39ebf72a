#include <tarry/shape.h>

#include "core/ops/methods.h"

namespace tarry {

// clang-format off
METHOD(reshape, (IntArrayRef shape), shape)
METHOD(flatten, (int64_t start_dim, int64_t end_dim), start_dim, end_dim)
METHOD(unflatten, (int64_t dim, IntArrayRef sizes), dim, sizes)
METHOD(squeeze, ())
METHOD(squeeze, (int64_t dim), dim)
METHOD(squeeze, (IntArrayRef dims), dims)
METHOD(unsqueeze, (int64_t dim), dim)
METHOD(transpose, (int64_t dim0, int64_t dim1), dim0, dim1)
METHOD(t, ())
METHOD(permute, (IntArrayRef dims), dims)
METHOD(narrow, (int64_t dim, int64_t start, int64_t length), dim, start, length)
METHOD(slice, (int64_t dim, OptionalInt start, OptionalInt end, int64_t step), dim, start, end, step)
METHOD(select, (int64_t dim, int64_t index), dim, index)
METHOD_OF(Pieces, unbind, (int64_t dim), dim)
METHOD_OF(Pieces, chunk, (int64_t chunks, int64_t dim), chunks, dim)
METHOD_OF(Pieces, split, (int64_t split_size, int64_t dim), split_size, dim)
METHOD_OF(Pieces, split, (IntArrayRef split_sizes, int64_t dim), split_sizes, dim)
METHOD_OF(Pieces, split_with_sizes, (IntArrayRef split_sizes, int64_t dim), split_sizes, dim)
// clang-format on

}  // namespace tarry
