// TARRY_DISPATCH_FACTORY(build_x) defines the factory build_x, which calls the function of that
// name that was compiled for the best Highway target on this CPU.
#pragma once

#define TARRY_DISPATCH_FACTORY(name) \
  HWY_EXPORT(name);                  \
  void name(KernelBuilder& builder) { HWY_DYNAMIC_DISPATCH(name)(builder); }
