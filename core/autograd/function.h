#pragma once

#include <tarry/function.h>

#include "core/record/call.h"

namespace tarry::core {

// Runs its forward, and makes its backward the history of the results. `site` stands for the call
// unless one is under way. A function with no type is named after that call.
std::vector<Tensor> apply_function(const detail::FunctionCall& function, Call site);

}  // namespace tarry::core
