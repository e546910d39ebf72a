#include <tarry/sorting.h>

#include "core/ops/methods.h"

namespace tarry {

// clang-format off
METHOD(argsort, (int64_t dim, bool descending), dim, descending)
METHOD(argsort, (int dim), dim)
METHOD(argsort, (bool stable, int64_t dim, bool descending), stable, dim, descending)
METHOD(msort, ())
METHOD_OF(Pair, sort, (int64_t dim, bool descending), dim, descending)
METHOD_OF(Pair, sort, (std::optional<bool> stable, int64_t dim, bool descending), stable, dim, descending)
METHOD_OF(Pair, topk, (int64_t k, int64_t dim, bool largest, bool sorted), k, dim, largest, sorted)
METHOD_OF(Pair, kthvalue, (int64_t k, int64_t dim, bool keepdim), k, dim, keepdim)
METHOD_OF(Pair, mode, (int64_t dim, bool keepdim), dim, keepdim)
METHOD(median, ())
METHOD(nanmedian, ())
METHOD_OF(Pair, median, (int64_t dim, bool keepdim), dim, keepdim)
METHOD_OF(Pair, nanmedian, (int64_t dim, bool keepdim), dim, keepdim)
METHOD(quantile, (double q, OptionalInt dim, bool keepdim, std::string_view interpolation), q, dim, keepdim, interpolation)
METHOD(quantile, (const Tensor& q, OptionalInt dim, bool keepdim, std::string_view interpolation), q, dim, keepdim, interpolation)
METHOD(nanquantile, (double q, OptionalInt dim, bool keepdim, std::string_view interpolation), q, dim, keepdim, interpolation)
METHOD(nanquantile, (const Tensor& q, OptionalInt dim, bool keepdim, std::string_view interpolation), q, dim, keepdim, interpolation)
// clang-format on

}  // namespace tarry
