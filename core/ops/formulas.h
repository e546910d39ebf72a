// The one definition of each op in tarry/op_families.h. forms.cpp derives the public forms.
#pragma once

#include <tarry/op_families.h>

#include "core/dispatch.h"

namespace tarry::core::formula {

// At least one operand of a binary op is a tensor.
#define TARRY_UNARY(name) Tensor name(const Tensor& x);
#define TARRY_BINARY(name) Tensor name(const Operand& a, const Operand& b);
TARRY_UNARY_OPS(TARRY_UNARY)
TARRY_PREDICATE_OPS(TARRY_UNARY)
TARRY_BINARY_OPS(TARRY_BINARY)
#undef TARRY_UNARY
#undef TARRY_BINARY

// a / b, rounded toward zero.
Tensor trunc_divide(const Operand& a, const Operand& b);

}  // namespace tarry::core::formula
