// The methods of Tensor that stand for a free function. They are not inline, so that each can tell
// which line of the user's code called it.
#include <tarry/factories.h>
#include <tarry/gather.h>
#include <tarry/layers.h>
#include <tarry/pointwise.h>
#include <tarry/products.h>
#include <tarry/random.h>
#include <tarry/reductions.h>
#include <tarry/shape.h>

#include "core/ops/copy.h"

namespace tarry {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and parameter lists.
#define METHOD_OF(Result, name, parameters, ...)          \
  Result Tensor::name parameters const {                  \
    TARRY_CALL(#name);                                    \
    return tarry::name(*this __VA_OPT__(, ) __VA_ARGS__); \
  }

#define METHOD(...) METHOD_OF(Tensor, __VA_ARGS__)

// Also defines name_, which writes the result back.
#define MUTATOR(name, parameters, ...)                                                \
  METHOD(name, parameters, __VA_ARGS__)                                               \
  Tensor& Tensor::name##_ parameters const {                                          \
    TARRY_CALL(#name "_");                                                            \
    const auto op = [](const auto&... operands) { return tarry::name(operands...); }; \
    return core::in_place(*this, op, __VA_ARGS__);                                    \
  }
// NOLINTEND(bugprone-macro-parentheses)

using Pair = std::tuple<Tensor, Tensor>;
using Pieces = std::vector<Tensor>;
using OptionalDtype = std::optional<ScalarType>;
using OptionalInt = std::optional<int64_t>;
using OptionalScalar = std::optional<Scalar>;
using OptionalTensor = std::optional<Tensor>;
using RoundingMode = std::optional<std::string_view>;

// clang-format off
METHOD(clone, ())
METHOD(detach, ())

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

MUTATOR(add, (const Tensor& other, const Scalar& alpha), other, alpha)
MUTATOR(add, (const Scalar& other, const Scalar& alpha), other, alpha)
MUTATOR(sub, (const Tensor& other, const Scalar& alpha), other, alpha)
MUTATOR(sub, (const Scalar& other, const Scalar& alpha), other, alpha)
MUTATOR(div, (const Tensor& other, RoundingMode rounding_mode), other, rounding_mode)
MUTATOR(div, (const Scalar& other, RoundingMode rounding_mode), other, rounding_mode)
MUTATOR(clamp, (const OptionalScalar& min, const OptionalScalar& max), min, max)
MUTATOR(clamp, (const OptionalTensor& min, const OptionalTensor& max), min, max)
MUTATOR(masked_fill, (const Tensor& mask, const Scalar& value), mask, value)
MUTATOR(masked_fill, (const Tensor& mask, const Tensor& value), mask, value)
MUTATOR(lerp, (const Tensor& end, const Scalar& weight), end, weight)
MUTATOR(lerp, (const Tensor& end, const Tensor& weight), end, weight)
MUTATOR(addcmul, (const Tensor& a, const Tensor& b, const Scalar& value), a, b, value)
MUTATOR(addcdiv, (const Tensor& a, const Tensor& b, const Scalar& value), a, b, value)
MUTATOR(tril, (int64_t diagonal), diagonal)
MUTATOR(triu, (int64_t diagonal), diagonal)

METHOD(sum, (OptionalDtype dtype), dtype)
METHOD(sum, (IntArrayRef dims, bool keepdim, OptionalDtype dtype), dims, keepdim, dtype)
METHOD(mean, (OptionalDtype dtype), dtype)
METHOD(mean, (IntArrayRef dims, bool keepdim, OptionalDtype dtype), dims, keepdim, dtype)
METHOD(prod, (OptionalDtype dtype), dtype)
METHOD(prod, (int64_t dim, bool keepdim, OptionalDtype dtype), dim, keepdim, dtype)
METHOD(cumsum, (int64_t dim, OptionalDtype dtype), dim, dtype)
METHOD(max, ())
METHOD(min, ())
METHOD(max, (const Tensor& other), other)
METHOD(min, (const Tensor& other), other)
METHOD_OF(Pair, max, (int64_t dim, bool keepdim), dim, keepdim)
METHOD_OF(Pair, min, (int64_t dim, bool keepdim), dim, keepdim)
METHOD(amax, (IntArrayRef dims, bool keepdim), dims, keepdim)
METHOD(amin, (IntArrayRef dims, bool keepdim), dims, keepdim)
METHOD(argmax, (OptionalInt dim, bool keepdim), dim, keepdim)
METHOD(argmin, (OptionalInt dim, bool keepdim), dim, keepdim)
METHOD(var, (bool unbiased), unbiased)
METHOD(var, (int dim), dim)
METHOD(var, (IntArrayRef dims, bool unbiased, bool keepdim), dims, unbiased, keepdim)
METHOD(std, (bool unbiased), unbiased)
METHOD(std, (int dim), dim)
METHOD(std, (IntArrayRef dims, bool unbiased, bool keepdim), dims, unbiased, keepdim)
METHOD(norm, (const Scalar& p), p)
METHOD(norm, (const OptionalScalar& p, IntArrayRef dims, bool keepdim), p, dims, keepdim)
METHOD(all, ())
METHOD(all, (int64_t dim, bool keepdim), dim, keepdim)
METHOD(any, ())
METHOD(any, (int64_t dim, bool keepdim), dim, keepdim)
METHOD_OF(bool, equal, (const Tensor& other), other)
METHOD_OF(bool, allclose, (const Tensor& other, double rtol, double atol, bool equal_nan),
          other, rtol, atol, equal_nan)

METHOD(mm, (const Tensor& other), other)
METHOD(bmm, (const Tensor& other), other)
METHOD(matmul, (const Tensor& other), other)
METHOD(addmm, (const Tensor& a, const Tensor& b), a, b)
METHOD(addmm, (const Tensor& a, const Tensor& b, const Scalar& beta, const Scalar& alpha),
       a, b, beta, alpha)

METHOD(gather, (int64_t dim, const Tensor& index), dim, index)
METHOD(index_select, (int64_t dim, const Tensor& index), dim, index)
MUTATOR(scatter, (int64_t dim, const Tensor& index, const Tensor& source), dim, index, source)
MUTATOR(scatter, (int64_t dim, const Tensor& index, const Scalar& value), dim, index, value)
MUTATOR(scatter_add, (int64_t dim, const Tensor& index, const Tensor& source), dim, index, source)

METHOD(softmax, (int64_t dim, OptionalDtype dtype), dim, dtype)
METHOD(log_softmax, (int64_t dim, OptionalDtype dtype), dim, dtype)

METHOD(bernoulli, ())
METHOD(multinomial, (int64_t num_samples, bool replacement), num_samples, replacement)
// clang-format on

// The tensor is the second argument of the free function.
Tensor Tensor::where(const Tensor& condition, const Tensor& other) const {
  TARRY_CALL("where");
  return tarry::where(condition, *this, other);
}

Tensor Tensor::where(const Tensor& condition, const Scalar& other) const {
  TARRY_CALL("where");
  return tarry::where(condition, *this, other);
}

}  // namespace tarry
