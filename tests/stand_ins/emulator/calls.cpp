// Counts API calls, fails the ones that a test picks, and reports breaches.
#include <unistd.h>

#include <cstdio>
#include <map>
#include <mutex>

#include "tests/stand_ins/controls.h"
#include "tests/stand_ins/emulator.h"

namespace tarry::stand_in {
namespace {

struct Function {
  int64_t calls = 0;
  std::map<int64_t, int> failures;  // The status, by the number of calls that come before.
};

struct Functions {
  std::mutex mutex;
  std::map<std::string, Function> by_name;
};

Functions& functions() {
  static auto* const kFunctions = new Functions;  // Calls go on while the process exits.
  return *kFunctions;
}

}  // namespace

int enter(const char* function) {
  const std::lock_guard lock(functions().mutex);
  Function& entry = functions().by_name[function];
  const auto failure = entry.failures.extract(entry.calls++);
  return failure ? failure.mapped() : 0;
}

int64_t calls(const std::string& function) {
  const std::lock_guard lock(functions().mutex);
  return functions().by_name[function].calls;
}

void fail_next(const std::string& function, int status, int64_t skip) {
  const std::lock_guard lock(functions().mutex);
  Function& entry = functions().by_name[function];
  entry.failures[entry.calls + skip] = status;
}

void breach(const std::string& text) {
  std::fprintf(stderr, "stand-in: %s\n", text.c_str());
  std::fflush(stderr);
  _exit(kBreachStatus);
}

}  // namespace tarry::stand_in
