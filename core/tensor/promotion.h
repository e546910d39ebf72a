// LibTorch's rules for mixing dtypes.
#pragma once

#include "core/dispatch.h"

namespace tarry::core {

ScalarType promote_types(ScalarType a, ScalarType b);

// The dtype in which an op on these operands is defined. A 0-dim tensor, and after it a number,
// counts only if it is of a higher category (bool, integer, real) than those before it.
ScalarType result_type(Operands operands);

// The dtype of an op, such as sqrt, whose results are real whatever it is given.
inline ScalarType real_type(ScalarType dtype) { return isFloatingType(dtype) ? dtype : kFloat32; }

// Whether a result may be stored in place as `to`: never in a lower category.
bool can_cast(ScalarType from, ScalarType to);

// Throws if `value` is beyond the range of `dtype`.
void check_fits(const Scalar& value, ScalarType dtype);

}  // namespace tarry::core
