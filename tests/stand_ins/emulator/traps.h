// Turns the processor's faults into breaches: those of a kernel, and of host code that touches
// device memory. Any other goes to the handler that was there before.
#pragma once

namespace tarry::stand_in {

void install_traps();

}  // namespace tarry::stand_in
