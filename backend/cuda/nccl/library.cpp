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
  started_();
  return id;
}

ncclComm_t Nccl::begin_connecting(const ncclUniqueId& id, int size, int rank) {
  const auto lock = enter();
  check_version();
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = 0;
  ncclComm_t communicator = nullptr;
  const ncclResult_t status = ncclCommInitRankConfig(&communicator, size, id, rank, &config);
  if (communicator != nullptr) communicators_.push_back(communicator);
  started_();
  check(status, "ncclCommInitRankConfig");
  connecting_.push_back(communicator);
  return communicator;
}

void Nccl::begin(const std::function<void()>& calls) {
  const auto lock = enter();
  as_group(calls);
}

bool Nccl::is_ready(ncclComm_t communicator) {
  const auto lock = enter();
  ncclResult_t state = ncclSuccess;
  check(ncclCommGetAsyncError(communicator, &state), "ncclCommGetAsyncError");
  check(state, "a communicator");
  if (state != ncclSuccess) return false;
  if (std::erase(connecting_, communicator) > 0) started_();
  return true;
}

void Nccl::settle(ncclComm_t communicator, const Patience& patience) {
  for (const Poller poller; !is_ready(communicator); poller.pause()) patience(poller.elapsed());
}

void Nccl::await(ncclComm_t communicator, const Marker& end, const Patience& patience) {
  for (const Poller poller;; poller.pause()) {
    // In this order, since an error or an abort also lets the stream go on.
    const bool has_finished = context_.has_reached(end);
    is_ready(communicator);
    if (has_finished) return;
    patience(poller.elapsed());
  }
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
    begin([&] {
      for (ncclComm_t each : communicators_) check(ncclCommFinalize(each), "ncclCommFinalize");
    });
    const Patience patience = [&](std::chrono::nanoseconds waited) {
      if (waited > context_.settings().timeout) fail("nccl", "ncclCommFinalize timed out");
    };
    for (ncclComm_t each : communicators_) settle(each, patience);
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
