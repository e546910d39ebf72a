// Stacks that take turns on one thread. Unlike swapcontext, a switch makes no system call.
#pragma once

namespace tarry::stand_in {

// A fiber that is not running is the top of its stack.
using Fiber = void*;

// One that will call `main`, which must not return, on the stack below `stack_end`.
Fiber make_fiber(char* stack_end, void (*main)());

// Leaves the caller in `*from`, and returns when something switches to that.
extern "C" [[gnu::visibility("hidden")]] void switch_fiber(Fiber* from, Fiber to);

}  // namespace tarry::stand_in
