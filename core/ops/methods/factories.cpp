#include <tarry/factories.h>

#include "core/ops/methods.h"

namespace tarry {

// clang-format off
METHOD(clone, ())
METHOD(detach, ())
// clang-format on

}  // namespace tarry
