#include <tarry/random.h>

#include "core/ops/methods.h"

namespace tarry {

// clang-format off
METHOD(bernoulli, (const OptionalGenerator& generator), generator)
METHOD(bernoulli, (double p, const OptionalGenerator& generator), p, generator)
METHOD(multinomial, (int64_t num_samples, bool replacement, const OptionalGenerator& generator),
       num_samples, replacement, generator)
// clang-format on

}  // namespace tarry
