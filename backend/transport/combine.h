// The arithmetic of reducing collectives.
#pragma once

#include <cstddef>
#include <span>

#include "ir/collective.h"

namespace tarry::backend {

// output[i] = (sources[0][i] op sources[1][i]) op sources[2][i] ..., always in that order, so that
// no element depends on how a tensor was bucketed or cut up. `output` may be one of the sources.
//
// 16-bit floats accumulate in f32 and are rounded once. Integers wrap, and min and max keep NaN.
// On bool, product and min are "and", and the rest are "or".
void combine(ScalarType dtype, ir::Reduction reduction, std::span<const std::byte* const> sources,
             std::byte* output, int64_t count);

}  // namespace tarry::backend
