// Call sites are return addresses until somebody needs to read one.
#pragma once

#include <string>

namespace tarry::backend {

using CallSite = const void*;

// A call from the user's code into Tarry.
struct Call {
  const char* name = nullptr;
  CallSite site = nullptr;
  const char* module = nullptr;  // The path of the module that made it, such as "blocks.0.up".
};

// "train.cpp:42" with debug information, "main+0x1f" without, and "an unknown line" for null.
// Calls inlined from Tarry's public headers count as their caller's. Slow; any thread may call it.
std::string source_line(CallSite site);

}  // namespace tarry::backend
