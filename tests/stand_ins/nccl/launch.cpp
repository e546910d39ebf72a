#include "tests/stand_ins/nccl/launch.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "tests/stand_ins/emulator/machine.h"
#include "tests/stand_ins/emulator/streams.h"
#include "tests/stand_ins/nccl/communicator.h"

namespace tarry::stand_in::nccl {
namespace {

// With NCCL_LAUNCH_ORDER_IMPLICIT, launches start in the order in which the host made them.
class StartingLine {
 public:
  int64_t join() {
    const std::lock_guard lock(mutex_);
    return *waiting_.insert(next_++).first;
  }
  bool is_first(int64_t ticket) {
    const std::lock_guard lock(mutex_);
    return ticket == *waiting_.begin();
  }
  void leave(int64_t ticket) {
    const std::lock_guard lock(mutex_);
    waiting_.erase(ticket);
  }

 private:
  std::mutex mutex_;
  std::set<int64_t> waiting_;
  int64_t next_ = 0;
};

StartingLine& starting_line() {
  static auto* const kLine = new StartingLine;
  return *kLine;
}

// Each of its streams gets one Work. None starts until all have come up, and they end together.
// Once queued it belongs to the emulator's thread.
class Launch {
 public:
  explicit Launch(std::vector<Call> calls)
      : calls_(std::move(calls)), ticket_(starting_line().join()) {
    for (Call& call : calls_) {
      const Signature& signature = call.signature;
      const auto series = signature.is_collective() ? std::pair(Kind::kAllReduce, 0)
                                                    : std::pair(signature.kind, signature.root);
      call.sequence = call.comm->calls_so_far[series]++;
      if (!turns_.contains(call.comm)) turns_[call.comm] = call.comm->launched++;
      absent_.insert(call.stream);
    }
  }

  std::map<cudaStream_t, Work> work_by_stream() const {
    std::map<cudaStream_t, Work> all;
    for (const Call& call : calls_) {
      Work& work = all[call.stream];
      work.name = work.name.empty() ? call.signature.function() : "an NCCL group";
      work.waits_for_peers = true;
      for (const Access& access : call.accesses()) work.accesses.push_back(access);
    }
    return all;
  }

  bool advance(cudaStream_t stream) {
    if (finished_) return true;
    absent_.erase(stream);
    started_ = started_ || may_start();
    if (started_) starting_line().leave(ticket_);
    pump();
    for (Call& call : calls_) {
      if (call.stream != stream) continue;
      if (call.comm->aborted) {
        abandon(call);
      } else if (started_) {
        call.advance();
      }
    }
    pump();
    finished_ = std::ranges::all_of(calls_, [](const Call& call) {
      return call.done && (call.comm->aborted || call.comm->mesh.is_flushed());
    });
    if (!finished_) return false;
    starting_line().leave(ticket_);
    for (const auto& [comm, turn] : turns_) ++comm->finished;
    return true;
  }

 private:
  bool may_start() const {
    const auto is_next = [](const auto& turn) {
      return turn.first->aborted || turn.first->finished == turn.second;
    };
    return absent_.empty() && std::ranges::all_of(turns_, is_next) &&
           (!host().orders_launches || starting_line().is_first(ticket_));
  }

  void pump() const {
    for (const auto& [comm, turn] : turns_) comm->mesh.pump();
  }

  static void abandon(Call& call) {
    if (call.done) return;
    for (const Access& access : call.accesses()) {
      if (access.writes) std::memset(const_cast<void*>(access.data), 0xFF, access.bytes);
    }
    call.done = true;
  }

  std::vector<Call> calls_;
  int64_t ticket_;
  std::map<ncclComm_t, int64_t> turns_;  // How many launches each communicator made before.
  std::set<cudaStream_t> absent_;
  bool started_ = false;
  bool finished_ = false;
};

void require_one_busy_communicator(const std::vector<Call>& calls) {
  std::set<ncclComm_t> busy;
  for (const Call& call : calls) busy.insert(call.comm);
  for (ncclComm_t comm : host().communicators) {
    if (comm->is_busy() && !comm->aborted) busy.insert(comm);
  }
  if (busy.size() > 1) {
    breach("NCCL: two communicators have unfinished work without NCCL_LAUNCH_ORDER_IMPLICIT=1");
  }
}

}  // namespace

void launch(std::vector<Call> calls) {
  std::erase_if(calls, [](const Call& call) { return call.comm->aborted.load(); });
  if (calls.empty()) return;
  if (!host().orders_launches) require_one_busy_communicator(calls);
  const auto shared = std::make_shared<Launch>(calls);
  // NCCL switches to its own device, so a stream of another is a breach and any thread may poll.
  const int callers_device = std::exchange(current_device(), calls[0].comm->device);
  for (auto& [stream, work] : shared->work_by_stream()) {
    work.advance = [shared, stream = stream] { return shared->advance(stream); };
    enqueue(stream, std::move(work));
  }
  for (const Call& call : calls) call.comm->mark_end_of_work(call.stream);
  current_device() = callers_device;
}

}  // namespace tarry::stand_in::nccl
