#include <tarry/random.h>

#include "core/ops/methods.h"

namespace tarry {

// clang-format off
METHOD(bernoulli, ())
METHOD(multinomial, (int64_t num_samples, bool replacement), num_samples, replacement)
// clang-format on

}  // namespace tarry
