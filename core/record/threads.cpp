#include <tarry/threads.h>

#include "backend/cpu/thread_pool.h"
#include "backend/settings.h"
#include "ir/fail.h"

// Setting a count starts no thread, so a program may still fork afterwards.
namespace tarry {
namespace {

std::atomic<int> interop_threads = 1;
thread_local int thread_number = 0;

int provided_threads() {
  static const int count = backend::Settings::from_environment().threads;
  return count;
}

// Apart from the kernels' pool, since a body may wait for a kernel. It is never destroyed, as a
// loop may be running at exit.
backend::cpu::ThreadPool& loop_pool() {
  static auto* const pool = new backend::cpu::ThreadPool(provided_threads());
  return *pool;
}

int checked(std::string_view call, int count) {
  if (count < 1) fail(call, "got {} threads, but needs at least one", count);
  return count;
}

}  // namespace

void set_num_threads(int count) { backend::cpu::limit_threads(checked("set_num_threads", count)); }

int get_num_threads() { return backend::cpu::thread_limit().value_or(provided_threads()); }

void set_num_interop_threads(int count) {
  interop_threads = checked("set_num_interop_threads", count);
}

int get_num_interop_threads() { return interop_threads; }

void parallel_for(int64_t begin, int64_t end, int64_t grain_size,
                  const std::function<void(int64_t, int64_t)>& body) {
  static std::atomic_flag pool_is_taken;
  if (grain_size < 0)
    fail("parallel_for", "the grain size is {}, but cannot be negative", grain_size);
  if (begin >= end) return;
  const int64_t count = end - begin;
  const int64_t ranges =
      std::min<int64_t>(count / std::max<int64_t>(grain_size, 1), get_num_threads());
  if (ranges < 2) return body(begin, end);
  backend::cpu::ThreadPool& pool = loop_pool();
  if (pool_is_taken.test_and_set()) return body(begin, end);

  const auto start_of = [&](int64_t range) {
    return begin + count / ranges * range + std::min(range, count % ranges);
  };
  std::atomic_flag has_failed;
  std::exception_ptr failure;
  pool.run(ranges, [&](int64_t range, int /*thread*/) {
    // Not the thread's own, which may take two ranges: programs keep a result under each number.
    thread_number = static_cast<int>(range);
    try {
      body(start_of(range), start_of(range + 1));
    } catch (...) {
      if (!has_failed.test_and_set()) failure = std::current_exception();
    }
  });
  thread_number = 0;
  pool_is_taken.clear();
  if (failure) std::rethrow_exception(failure);
}

int get_thread_num() { return thread_number; }

}  // namespace tarry
