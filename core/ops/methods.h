// Defines the methods of Tensor that stand for a free function. They are not inline, so that each
// can tell which line of the user's code called it.
//
//   METHOD(unsqueeze, (int64_t dim), dim)
//   METHOD_OF(Pair, max, (int64_t dim, bool keepdim), dim, keepdim)
//   MUTATOR(tril, (int64_t diagonal), diagonal)
#pragma once

#include "core/ops/copy.h"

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

namespace tarry {

// Short, and free of commas.
using Pair = std::tuple<Tensor, Tensor>;
using Pieces = std::vector<Tensor>;
using OptionalDtype = std::optional<ScalarType>;
using OptionalInt = std::optional<int64_t>;
using OptionalScalar = std::optional<Scalar>;
using OptionalTensor = std::optional<Tensor>;
using RoundingMode = std::optional<std::string_view>;

}  // namespace tarry
