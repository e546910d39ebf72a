#include <tarry/threads.h>

#include "backend/cpu/thread_pool.h"
#include "backend/settings.h"
#include "ir/fail.h"

// None of these starts the engine, so a program may still fork afterwards.
namespace tarry {
namespace {

std::atomic<int> interop_threads = 1;

int checked(std::string_view call, int count) {
  if (count < 1) fail(call, "got {} threads, but needs at least one", count);
  return count;
}

}  // namespace

void set_num_threads(int count) { backend::cpu::limit_threads(checked("set_num_threads", count)); }

int get_num_threads() {
  static const int provided = backend::Settings::from_environment().threads;
  return backend::cpu::thread_limit().value_or(provided);
}

void set_num_interop_threads(int count) {
  interop_threads = checked("set_num_interop_threads", count);
}

int get_num_interop_threads() { return interop_threads; }

}  // namespace tarry
