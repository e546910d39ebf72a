#include "backend/cuda/nccl/library.h"

#include <algorithm>
#include <cstdlib>
#include <future>
#include <thread>
#include <utility>

#include "ir/fail.h"

namespace tarry::backend::cuda {
namespace {

constexpr int kOldestVersion = NCCL_VERSION(2, 26, 0);  // The first with an implicit launch order.
constexpr std::chrono::milliseconds kLongestAbort = std::chrono::seconds(10);

void check_version() {
  int version = 0;
  check(ncclGetVersion(&version), "ncclGetVersion");
  if (version < kOldestVersion) {
    fail("nccl", "its version is {}, but Tarry needs {} or later", version, kOldestVersion);
  }
}

// Closes the group even if a call throws, or else it would take in all later calls.
template <typename Calls>
void as_group(const Calls& calls) {
  check(ncclGroupStart(), "ncclGroupStart");
  try {
    calls();
  } catch (...) {
    ncclGroupEnd();
    throw;
  }
  check(ncclGroupEnd(), "ncclGroupEnd");
}

}  // namespace

void check(ncclResult_t status, std::string_view call) {
  if (status == ncclSuccess || status == ncclInProgress) return;
  const char* detail = ncclGetLastError(nullptr);
  const bool has_detail = detail != nullptr && *detail != '\0';
  fail("nccl", "{} failed: {}{}{}", call, ncclGetErrorString(status), has_detail ? ": " : "",
       has_detail ? detail : "");
}

Nccl::Nccl(Context& context, std::function<void()> started)
    : context_(context), started_(std::move(started)) {
  // Communicators on one device can deadlock unless they start their work in the order of the
  // calls. NCCL reads this once, and has no other way to be told.
  setenv("NCCL_LAUNCH_ORDER_IMPLICIT", "1", /*replace=*/0);
}

std::unique_lock<std::mutex> Nccl::enter() {
  std::unique_lock lock(mutex_);
  if (has_ended_) fail("nccl", "its communicators have been closed");
  context_.throw_if_failed();
  context_.bind();
  return lock;
}

ncclUniqueId Nccl::new_id() {
  const auto lock = enter();
  ncclUniqueId id;
  check(ncclGetUniqueId(&id), "ncclGetUniqueId");
  return id;
}

std::vector<ncclComm_t> Nccl::connect(const std::vector<Seat>& seats, const Patience& patience) {
  const ProfilerRange range("connect");
  // Only this thread launches collectives, so the device stays idle without being held.
  context_.when_idle([] {});
  std::vector<ncclComm_t> made(seats.size());
  const auto initialize = [&] {
    check_version();
    for (size_t i = 0; i < seats.size(); ++i) {
      ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
      config.blocking = 0;
      const ncclResult_t status =
          ncclCommInitRankConfig(&made[i], seats[i].size, seats[i].id, seats[i].rank, &config);
      if (made[i] != nullptr) communicators_.push_back(made[i]);
      check(status, "ncclCommInitRankConfig");
    }
  };
  issue(made, initialize, patience);
  started_();
  return made;
}

void Nccl::issue(ArrayRef<ncclComm_t> communicators, const std::function<void()>& calls,
                 const Patience& patience) {
  std::unique_lock lock = enter();
  as_group(calls);
  lock.unlock();
  for (const Poller poller; !are_ready(communicators); poller.pause()) patience(poller.elapsed());
}

void Nccl::await(ArrayRef<ncclComm_t> communicators, const Marker& end, const Patience& patience) {
  for (const Poller poller;; poller.pause()) {
    // In this order, since an error or an abort also lets the stream go on.
    const bool has_finished = context_.has_reached(end);
    are_ready(communicators);
    if (has_finished) return;
    patience(poller.elapsed());
  }
}

// Throws if any has an error.
bool Nccl::are_ready(ArrayRef<ncclComm_t> communicators) {
  const auto lock = enter();
  bool are_all_ready = true;
  for (ncclComm_t communicator : communicators) {
    ncclResult_t state = ncclSuccess;
    check(ncclCommGetAsyncError(communicator, &state), "ncclCommGetAsyncError");
    check(state, "a communicator");
    are_all_ready &= state == ncclSuccess;
  }
  return are_all_ready;
}

void Nccl::abort() {
  std::call_once(aborted_, [&] {
    std::unique_lock lock(mutex_);
    has_ended_ = true;
    std::vector<ncclComm_t> communicators = std::exchange(communicators_, {});
    lock.unlock();
    if (communicators.empty()) return;

    // As a group, since each waits for its work, which may be queued behind another's.
    std::packaged_task<void()> task([index = context_.index(), communicators] {
      cudaSetDevice(index);
      as_group([&] { std::for_each(communicators.begin(), communicators.end(), ncclCommAbort); });
    });
    const std::future<void> done = task.get_future();
    std::thread(std::move(task)).detach();
    const auto limit = std::min(context_.settings().timeout, kLongestAbort);
    if (done.wait_for(limit) == std::future_status::timeout) {
      context_.fail("[nccl] a collective is stuck on the GPU, and aborting it hangs too");
    }
  });
}

void Nccl::shut_down() {
  if (communicators_.empty() || context_.has_failed()) return abort();
  try {
    const auto finalize = [&] {
      for (ncclComm_t each : communicators_) check(ncclCommFinalize(each), "ncclCommFinalize");
    };
    issue(communicators_, finalize, [&](std::chrono::nanoseconds waited) {
      if (waited > context_.settings().timeout) fail("nccl", "ncclCommFinalize timed out");
    });
  } catch (const std::exception&) {
    abort();
    throw;
  }
  const auto lock = enter();
  has_ended_ = true;
  for (ncclComm_t each : std::exchange(communicators_, {})) {
    check(ncclCommDestroy(each), "ncclCommDestroy");
  }
}

}  // namespace tarry::backend::cuda
