#include <tarry/layers.h>

#include "core/ops/methods.h"

namespace tarry {

// clang-format off
METHOD(softmax, (int64_t dim, OptionalDtype dtype), dim, dtype)
METHOD(log_softmax, (int64_t dim, OptionalDtype dtype), dim, dtype)
// clang-format on

}  // namespace tarry
