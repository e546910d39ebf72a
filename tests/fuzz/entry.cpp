#include "tests/fuzz/entry.h"

// What libFuzzer calls, and replay.cpp.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    tarry::exercise({reinterpret_cast<const char*>(data), size});
  } catch (const tarry::Error&) {  // NOLINT(bugprone-empty-catch)
  }
  return 0;
}
