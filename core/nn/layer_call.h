// TARRY_CALL for the public methods of a built-in layer, which also names the module.
#pragma once

#include <tarry/nn/module_holder.h>

#include "core/record/call.h"

#define LAYER_CALL()                                         \
  const ::tarry::nn::detail::ModuleScope module_scope(this); \
  TARRY_CALL(kind())
