// Call sites are return addresses until somebody needs to read one.
#pragma once

#include <string>

namespace tarry::backend {

using CallSite = const void*;

// "train.cpp:42" with debug information, "main+0x1f" without, and "an unknown line" for null.
// Calls inlined from Tarry's public headers count as their caller's. Slow; any thread may call it.
std::string source_line(CallSite site);

}  // namespace tarry::backend
