// What softmax and attention share to sum exponentials in one pass.
#pragma once

#include "numbers.cuh"

// What to subtract from elements before exp, given the largest so far. While all have been -inf,
// subtracting that would give NaN where a later element may yet make the row a proper one.
template <typename Real>
__device__ inline Real exponent_shift(Real largest) {
  return largest == -infinity() ? 0 : largest;
}
