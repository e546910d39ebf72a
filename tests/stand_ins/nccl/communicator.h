// A communicator's life, from init to destroy or abort.
#pragma once

#include <nccl.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <random>
#include <set>

#include "tests/stand_ins/nccl/call.h"
#include "tests/stand_ins/nccl/mesh.h"

namespace tarry::stand_in::nccl {

// What the process's API calls share. The environment is read once, as NCCL does.
struct Host {
  const bool orders_launches;
  // On hardware the loss of a peer may never be noticed. Here odd seeds notice it.
  const bool notices_lost_peers;
  const std::string id;

  // The host lock, for the rest of this and for communicators. The emulator's thread never takes
  // it.
  std::mutex mutex = {};
  std::minstd_rand random;
  std::set<ncclComm_t> communicators = {};  // Never freed, so that a late use can be recognised.
  std::string last_error = {};
};

Host& host();

enum class Phase { kCreated, kConnecting, kReady, kLaunching, kFinalizing, kFinalized, kGone };

}  // namespace tarry::stand_in::nccl

struct ncclComm {
  using Phase = tarry::stand_in::nccl::Phase;
  using Calls = std::vector<tarry::stand_in::nccl::Call>;

  ncclComm(const std::string& id, int rank, int size, int device, bool blocking);

  // Each starts a phase that later polls end.
  void connect();
  // All the communicators of a group share `calls`, and the first to be polled enough launches
  // them.
  void launch_later(std::shared_ptr<Calls> calls);
  void finalize();

  // The state, as ncclCommGetAsyncError gives it.
  ncclResult_t poll();
  // The first error is the state from then on.
  void fail(ncclResult_t status, const std::string& why);

  bool is_busy() const { return finished < launched; }
  void mark_end_of_work(cudaStream_t stream);
  // Unlike is_busy, this puts the host after the work, as finalize and abort do.
  bool has_drained() const;

  const int rank;
  const int size;
  const int device;
  const bool blocking;
  tarry::stand_in::nccl::Mesh mesh;
  std::atomic<int64_t> launched = 0;
  std::atomic<int64_t> finished = 0;
  std::atomic<bool> aborted = false;

  Phase phase = Phase::kCreated;
  ncclResult_t error = ncclSuccess;
  std::map<std::pair<tarry::stand_in::nccl::Kind, int>, int64_t> calls_so_far;

 private:
  void begin(Phase next);
  bool finish_connecting();
  bool finish_phase();

  int polls_left_ = 0;
  std::shared_ptr<Calls> unlaunched_;
  std::map<cudaStream_t, cudaEvent_t> ends_of_work_;
};
