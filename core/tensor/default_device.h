// Where a new tensor goes when its options name no device.
#pragma once

#include <tarry/tensor_options.h>

#include "core/record/call.h"

namespace tarry::core {

// Fills in the default device if the user's code is the caller, so it comes before TARRY_CALL.
// Within an op, options without a device mean the CPU: an op names its operands' device itself.
TensorOptions with_default_device(TensorOptions options = {});

}  // namespace tarry::core

// In place of TARRY_CALL, for a function that makes a tensor from no other.
#define TARRY_FACTORY(name, options)                       \
  (options) = ::tarry::core::with_default_device(options); \
  TARRY_CALL(name)
