// The functions, methods, in-place forms and operators of the ops in tarry/op_families.h.
#include <tarry/pointwise.h>

#include "core/ops/copy.h"
#include "core/ops/formulas.h"

namespace tarry {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and parameter lists.
#define DEFINE(signature, label, ...) \
  signature {                         \
    TARRY_CALL(label);                \
    return __VA_ARGS__;               \
  }

#define PREDICATE(name)                                                     \
  DEFINE(Tensor name(const Tensor& self), #name, core::formula::name(self)) \
  DEFINE(Tensor Tensor::name() const, #name, core::formula::name(*this))

#define UNARY(name)                                      \
  PREDICATE(name)                                        \
  DEFINE(Tensor& name##_(const Tensor& self), #name "_", \
         core::in_place(self, core::formula::name))      \
  DEFINE(Tensor& Tensor::name##_() const, #name "_", core::in_place(*this, core::formula::name))

#define FUNCTION(function, name, Self, Other)                          \
  DEFINE(Tensor function(const Self& self, const Other& other), #name, \
         core::formula::name(self, other))

#define FUNCTIONS(function, name)          \
  FUNCTION(function, name, Tensor, Tensor) \
  FUNCTION(function, name, Tensor, Scalar) \
  FUNCTION(function, name, Scalar, Tensor)

#define METHODS(name, Other)                                                                      \
  DEFINE(Tensor Tensor::name(const Other& other) const, #name, core::formula::name(*this, other)) \
  DEFINE(Tensor& Tensor::name##_(const Other& other) const, #name "_",                            \
         core::in_place(*this, core::formula::name, other))

#define BINARY(name) FUNCTIONS(name, name) METHODS(name, Tensor) METHODS(name, Scalar)

#define COMPARISON(name, symbol) FUNCTIONS(operator symbol, name)

#define ARITHMETIC(name, symbol, assigning)                                                  \
  FUNCTIONS(operator symbol, name)                                                           \
  DEFINE(Tensor& Tensor::operator assigning(const Tensor& other), #name "_", name##_(other)) \
  DEFINE(Tensor& Tensor::operator assigning(const Scalar& other), #name "_", name##_(other))

#define PYTHON_METHODS(name, plain, assigning, Other)                              \
  DEFINE(Tensor Tensor::plain(const Other& other) const, #name, this->name(other)) \
  DEFINE(Tensor& Tensor::assigning(const Other& other) const, #name "_", name##_(other))

#define PYTHON(name, plain, assigning)           \
  FUNCTIONS(plain, name)                         \
  PYTHON_METHODS(name, plain, assigning, Tensor) \
  PYTHON_METHODS(name, plain, assigning, Scalar)
// NOLINTEND(bugprone-macro-parentheses)

TARRY_PREDICATE_OPS(PREDICATE)
TARRY_UNARY_OPS(UNARY)
TARRY_BINARY_OPS(BINARY)
TARRY_COMPARISON_OPERATORS(COMPARISON)
TARRY_ARITHMETIC_OPERATORS(ARITHMETIC)
TARRY_PYTHON_OPERATORS(PYTHON)
DEFINE(Tensor Tensor::operator-() const, "neg", core::formula::neg(*this))
DEFINE(Tensor Tensor::operator~() const, "bitwise_not", core::formula::bitwise_not(*this))

}  // namespace tarry
