// Shorthand for what sharding records on a rank's own, plain arrays.
#pragma once

#include "core/record/record.h"
#include "core/sharding/sharding.h"

namespace tarry::core {

// New arrays with the dtype and device of `model`.
Array empty_beside(const Array& model, IntArrayRef sizes);
Array filled_beside(const Array& model, IntArrayRef sizes, const Scalar& value);

// What leaves the others' values as they are under `op`, which is not AVG.
Scalar identity_of(PartialOp op, ScalarType dtype);
// A share of a sum that changes nothing, not even the sign of a zero.
inline Scalar no_share(ScalarType dtype) { return isFloatingType(dtype) ? Scalar(-0.0) : 0; }

// With a size of 1 wherever it broadcasts, and the way back.
Array compacted(Array array);
Array expanded(Array array, IntArrayRef sizes);
// Without the dimensions from `count` on, which have size 1.
Array truncated(Array array, size_t count);

// The same elements in other sizes. It copies only if it must.
Array regrouped(const Array& array, IntArrayRef sizes);

}  // namespace tarry::core
