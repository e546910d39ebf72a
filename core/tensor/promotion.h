// LibTorch's rules for mixing dtypes.
#pragma once

#include "core/dispatch.h"

namespace tarry::core {

// The dtype in which an op on these operands is defined. A 0-dim tensor, and after it a number,
// counts only if it is of a higher category (bool, integer, real) than those before it.
ScalarType result_type(Operands operands);

// The dtype of an op, such as sqrt, whose results are real whatever it is given.
inline ScalarType real_type(ScalarType dtype) {
  return isFloatingType(dtype) ? dtype : get_default_dtype();
}

// Throws if `value` is beyond the range of `dtype`.
void check_fits(const Scalar& value, ScalarType dtype);

}  // namespace tarry::core
