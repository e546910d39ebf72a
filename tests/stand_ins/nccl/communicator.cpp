#include "tests/stand_ins/nccl/communicator.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "tests/stand_ins/emulator/machine.h"
#include "tests/stand_ins/emulator/streams.h"
#include "tests/stand_ins/nccl/launch.h"

using namespace tarry::stand_in;
using namespace tarry::stand_in::nccl;

namespace {

constexpr int kMostIdlePolls = 3;

std::string variable(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

}  // namespace

Host& tarry::stand_in::nccl::host() {
  static Host* const kHost = [] {
    const uint64_t seed = machine().seed;
    return new Host{.orders_launches = variable("NCCL_LAUNCH_ORDER_IMPLICIT", "0") == "1",
                    .notices_lost_peers = seed % 2 == 1,
                    .id = variable("NCCL_HOSTID", ""),
                    .random = std::minstd_rand(seed)};
  }();
  return *kHost;
}

ncclComm::ncclComm(const std::string& id, int rank, int size, int device, bool blocking)
    : rank(rank), size(size), device(device), blocking(blocking), mesh(id, rank, size) {}

void ncclComm::begin(Phase next) {
  phase = next;
  polls_left_ = blocking ? 0 : (host().random() + rank) % (kMostIdlePolls + 1);
}

void ncclComm::connect() {
  begin(Phase::kConnecting);
  if (!mesh.open("device " + std::to_string(device) + " of host '" + host().id + "'")) {
    fail(ncclInvalidUsage, "rank " + std::to_string(rank) + " has already checked in");
  }
}

void ncclComm::launch_later(std::shared_ptr<Calls> calls) {
  begin(Phase::kLaunching);
  unlaunched_ = std::move(calls);
}

void ncclComm::finalize() {
  begin(Phase::kFinalizing);
  for (int peer = 0; peer < size; ++peer) mesh.post({peer, Topic::kGoodbye}, {});
  mesh.pump();
}

void ncclComm::fail(ncclResult_t status, const std::string& why) {
  host().last_error = why;
  if (error == ncclSuccess) error = status;
}

void ncclComm::mark_end_of_work(cudaStream_t stream) {
  cudaEvent_t& end = ends_of_work_[stream];
  if (end == nullptr) end = create_event();
  record_event(end, stream);
}

bool ncclComm::has_drained() const {
  return crash_status() != 0 || std::ranges::all_of(ends_of_work_, [](const auto& end) {
           return query_event(end.second);
         });
}

bool ncclComm::finish_connecting() {
  mesh.pump();
  if (!mesh.is_flushed()) return false;
  const auto places = mesh.take_from_all(Topic::kHello);
  if (!places) return false;
  std::set<std::string> seen;
  for (const std::string& place : *places) {
    if (seen.insert(place).second) continue;
    fail(ncclInvalidUsage, "Duplicate GPU detected: two ranks are on " + place);
  }
  return true;
}

bool ncclComm::finish_phase() {
  switch (phase) {
    case Phase::kConnecting: return finish_connecting();
    case Phase::kLaunching: launch(std::exchange(*unlaunched_, {})); return true;
    case Phase::kFinalizing:
      mesh.pump();
      return has_drained() && mesh.is_flushed() && mesh.all_are_leaving();
    default: return false;
  }
}

ncclResult_t ncclComm::poll() {
  if (error == ncclSuccess && host().notices_lost_peers && mesh.is_stranded()) {
    fail(ncclRemoteError, "a peer has closed its connection");
  }
  if (error != ncclSuccess || phase == Phase::kReady || phase == Phase::kFinalized) return error;
  if (polls_left_ > 0) {
    --polls_left_;
    return ncclInProgress;
  }
  if (!finish_phase()) return ncclInProgress;
  phase = phase == Phase::kFinalizing ? Phase::kFinalized : Phase::kReady;
  return error;
}
