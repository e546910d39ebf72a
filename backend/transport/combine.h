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

// The same in two levels. A partial result has been neither rounded nor divided.
ScalarType partial_type(ScalarType dtype, int members);
void combine_partly(ScalarType dtype, ir::Reduction reduction,
                    std::span<const std::byte* const> sources, std::byte* output, int64_t count);
// `members` counts the sources of all the partial results together.
void combine_partials(ScalarType dtype, ir::Reduction reduction, int members,
                      std::span<const std::byte* const> partials, std::span<const ScalarType> types,
                      std::byte* output, int64_t count);

}  // namespace tarry::backend
