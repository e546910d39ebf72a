// NCCL's entry points: arguments, groups, and which calls may be made when.
#include <nccl.h>

#include <array>
#include <string_view>
#include <utility>

#include "tests/stand_ins/controls.h"
#include "tests/stand_ins/emulator/machine.h"
#include "tests/stand_ins/emulator/streams.h"
#include "tests/stand_ins/nccl/communicator.h"
#include "tests/stand_ins/overlap.h"

using namespace tarry::stand_in;
using namespace tarry::stand_in::nccl;

namespace {

using namespace std::chrono_literals;

constexpr std::string_view kIdPrefix = "tarry-stand-in-nccl-";

// Lasts for an API call that only one thread at a time may make, and holds the host lock.
class Inside {
 public:
  explicit Inside(const std::string& function) {
    if (occupied_.exchange(true)) breach(function + ": another thread is inside NCCL");
    host().mutex.lock();
  }
  ~Inside() {
    occupied_ = false;
    host().mutex.unlock();
  }
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;

 private:
  static inline std::atomic<bool> occupied_ = false;
};

// Other threads may poll meanwhile.
void doze() {
  host().mutex.unlock();
  std::this_thread::sleep_for(1ms);
  host().mutex.lock();
}

void require_live(const std::string& function, ncclComm_t comm) {
  if (!host().communicators.contains(comm)) breach(function + ": this is not a communicator");
  if (comm->phase == Phase::kGone) breach(function + ": the communicator was destroyed or aborted");
}

// For a call that gives the communicator more to do.
void require_ready(const std::string& function, ncclComm_t comm) {
  require_live(function, comm);
  if (comm->phase == Phase::kReady || comm->error != ncclSuccess) return;
  if (comm->phase >= Phase::kFinalizing) breach(function + ": the communicator was finalized");
  breach(function + ": the communicator's last call is still in progress");
}

// A call outside ncclGroupStart and ncclGroupEnd is a group of its own.
struct Group {
  int depth = 0;
  ncclResult_t error = ncclSuccess;
  std::vector<Call> calls;
  std::set<ncclComm_t> communicators;  // Those of the calls, and those to connect or finalize.
};

// Not thread_local, which would be gone by the time that the destructors of statics call NCCL.
Group& this_group() {
  static auto* const kGroups = new std::map<std::thread::id, Group>;
  return (*kGroups)[std::this_thread::get_id()];
}

// An error spoils the open group, and stays as the state of a non-blocking communicator.
ncclResult_t refuse(int status, const std::string& why, ncclComm_t comm = nullptr) {
  host().last_error = why;
  if (comm != nullptr && !comm->blocking) comm->fail(ncclResult_t(status), why);
  if (this_group().depth > 0) this_group().error = ncclResult_t(status);
  return ncclResult_t(status);
}

ncclResult_t injected(int status, const std::string& function, ncclComm_t comm = nullptr) {
  return refuse(status, function + " was told to fail", comm);
}

ncclResult_t check_group(const Group& group) {
  std::vector<Access> accesses;
  std::map<ncclComm_t, int> unmatched;
  for (const Call& call : group.calls) {
    for (const Access& access : call.accesses()) accesses.push_back(access);
    if (call.signature.is_collective() || call.signature.root != call.comm->rank) continue;
    unmatched[call.comm] += call.signature.kind == Kind::kSend ? 1 : -1;
  }
  if (overwrites_itself(accesses)) {
    breach("NCCL: an output overlaps another buffer of its call or group, and not in place");
  }
  for (const auto& [comm, count] : unmatched) {
    if (count != 0) return refuse(ncclInvalidUsage, "a send or receive to self has no match");
  }
  for (ncclComm_t comm : group.communicators) {
    require_live("ncclGroupEnd", comm);
    if (comm->phase == Phase::kCreated && !group.calls.empty()) {
      breach("ncclGroupEnd: a group cannot both create a communicator and communicate");
    }
    if (comm->blocking != (*group.communicators.begin())->blocking) {
      return refuse(ncclInvalidArgument, "a group mixes blocking and non-blocking communicators");
    }
  }
  return ncclSuccess;
}

ncclResult_t wait_for(const std::set<ncclComm_t>& communicators) {
  for (ncclComm_t comm : communicators) {
    while (comm->poll() == ncclInProgress) doze();
    if (comm->error != ncclSuccess) return comm->error;
  }
  return ncclSuccess;
}

// Runs this thread's group, unless it is still open.
ncclResult_t submit() {
  if (this_group().depth > 0) return ncclSuccess;
  Group group = std::exchange(this_group(), {});
  if (const ncclResult_t error = group.error != ncclSuccess ? group.error : check_group(group)) {
    for (ncclComm_t comm : group.communicators) refuse(error, host().last_error, comm);
    return error;
  }
  if (group.communicators.empty()) return ncclSuccess;

  const auto calls = std::make_shared<std::vector<Call>>(std::move(group.calls));
  for (ncclComm_t comm : group.communicators) {
    if (comm->phase == Phase::kCreated) comm->connect();
    if (comm->phase == Phase::kReady) comm->launch_later(calls);
  }
  return (*group.communicators.begin())->blocking ? wait_for(group.communicators) : ncclInProgress;
}

bool is_aligned(const Call& call) {
  return std::ranges::all_of(call.accesses(), [&](const Access& access) {
    return reinterpret_cast<uintptr_t>(access.data) % size_of(call.signature.type) == 0;
  });
}

ncclResult_t communicate(Call call) {
  const Signature& signature = call.signature;
  const std::string function = signature.function();
  const int status = enter(function.c_str());
  const Inside inside(function);
  ncclComm_t comm = call.comm;
  if (comm == nullptr) return refuse(ncclInvalidArgument, function + ": comm is null");
  require_ready(function, comm);
  if (status > 0) return injected(status, function, comm);
  if (comm->error != ncclSuccess) return refuse(comm->error, host().last_error);
  if (signature.root < 0 || signature.root >= comm->size || signature.op >= ncclNumOps ||
      signature.type >= ncclNumTypes) {
    return refuse(ncclInvalidArgument, "invalid argument in " + signature.text(), comm);
  }
  if (signature.type > ncclBfloat16) breach(function + ": fp8 is not emulated");
  if (!is_aligned(call)) breach(function + ": a buffer is not aligned for its datatype");
  if (crash_status() != 0) return refuse(ncclUnhandledCudaError, "the device has failed", comm);
  if (signature.is_collective() && signature.count == 0) return ncclSuccess;

  call.stalls = status == kSilently;
  this_group().calls.push_back(call);
  this_group().communicators.insert(comm);
  return submit();
}

bool is_valid(const ncclConfig_t& config) {
  const ncclConfig_t fresh = NCCL_CONFIG_INITIALIZER;
  return config.magic == fresh.magic &&
         (config.blocking == 0 || config.blocking == 1 || config.blocking == fresh.blocking);
}

}  // namespace

ncclResult_t ncclGetVersion(int* version) {
  if (const int status = enter(__func__)) return ncclResult_t(status);
  host();
  if (version == nullptr) return ncclInvalidArgument;
  *version = NCCL_VERSION_CODE;
  return ncclSuccess;
}

const char* ncclGetErrorString(ncclResult_t result) {
  enter(__func__);
  static constexpr std::array<const char*, ncclNumResults> kTexts = {
      "no error",
      "unhandled cuda error",
      "unhandled system error",
      "internal error",
      "invalid argument",
      "invalid usage",
      "remote process exited or there was a network error",
      "NCCL operation in progress"};
  return result < kTexts.size() ? kTexts[result] : "unknown result code";
}

const char* ncclGetLastError(ncclComm_t /*comm*/) {
  enter(__func__);
  thread_local std::array<char, 256> text;
  const std::lock_guard lock(host().mutex);
  text[host().last_error.copy(text.data(), text.size() - 1)] = '\0';
  return text.data();
}

ncclResult_t ncclGetUniqueId(ncclUniqueId* uniqueId) {
  const int status = enter(__func__);
  const Inside inside(__func__);
  if (status != 0) return injected(status, __func__);
  if (uniqueId == nullptr) return refuse(ncclInvalidArgument, "uniqueId is null");
  std::random_device random;
  const std::string name = std::to_string(uint64_t{random()} << 32 | random());
  *uniqueId = {};
  (std::string(kIdPrefix) + name).copy(uniqueId->internal, sizeof uniqueId->internal);
  return ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t* comm, int nranks, ncclUniqueId commId, int rank,
                                    ncclConfig_t* config) {
  const int status = enter(__func__);
  const Inside inside(__func__);
  if (status != 0) return injected(status, __func__);
  if (comm == nullptr || rank < 0 || rank >= nranks || (config != nullptr && !is_valid(*config))) {
    return refuse(ncclInvalidArgument, "invalid rank or config in ncclCommInitRankConfig");
  }
  commId.internal[sizeof commId.internal - 1] = '\0';
  const std::string id = commId.internal;
  if (!id.starts_with(kIdPrefix)) breach("ncclCommInitRankConfig: the id is not ncclGetUniqueId's");
  wait_for_device(__func__);

  const bool blocking = config == nullptr || config->blocking != 0;
  // Ranks that disagree on the size never meet.
  *comm = new ncclComm(id + "-" + std::to_string(nranks), rank, nranks, current_device(), blocking);
  host().communicators.insert(*comm);
  this_group().communicators.insert(*comm);
  const ncclResult_t result = submit();
  if (blocking && result != ncclSuccess) std::exchange(*comm, nullptr)->mesh.close();
  return blocking ? result : ncclInProgress;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* asyncError) {
  const int status = enter(__func__);
  if (comm == nullptr || asyncError == nullptr) return ncclInvalidArgument;
  const std::lock_guard lock(host().mutex);
  require_live(__func__, comm);
  if (status > 0) comm->fail(ncclResult_t(status), "the communicator was told to fail");
  *asyncError = comm->poll();
  return ncclSuccess;
}

ncclResult_t ncclCommFinalize(ncclComm_t comm) {
  const int status = enter(__func__);
  const Inside inside(__func__);
  if (comm == nullptr) return ncclSuccess;
  require_ready(__func__, comm);
  if (status != 0) return injected(status, __func__, comm);
  if (comm->error != ncclSuccess) return refuse(comm->error, host().last_error);
  if (!this_group().communicators.insert(comm).second) {
    breach("ncclCommFinalize: the communicator has calls in the open group");
  }
  comm->finalize();
  return submit();
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  const int status = enter(__func__);
  const Inside inside(__func__);
  if (comm == nullptr) return ncclSuccess;
  require_live(__func__, comm);
  if (status != 0) return injected(status, __func__);
  if (comm->is_busy()) breach("ncclCommDestroy: the communicator has unfinished work");
  if (comm->phase != Phase::kFinalized) breach("ncclCommDestroy: no finalize has finished");
  comm->phase = Phase::kGone;
  comm->mesh.close();
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
  const int status = enter(__func__);
  const Inside inside(__func__);
  if (comm == nullptr) return ncclSuccess;
  require_live(__func__, comm);
  if (status > 0) return injected(status, __func__);
  if (comm->blocking) breach("ncclCommAbort: only a non-blocking communicator is safe to abort");
  comm->phase = Phase::kGone;
  if (status == kSilently) {
    for (;;) doze();
  }
  comm->aborted = true;
  comm->mesh.close();
  // Its work ends as it comes up, which is at once unless something else holds up the stream.
  const auto deadline = std::chrono::steady_clock::now() + 500ms;
  while (!comm->has_drained() && std::chrono::steady_clock::now() < deadline) doze();
  return ncclSuccess;
}

ncclResult_t ncclGroupStart() {
  const int status = enter(__func__);
  const Inside inside(__func__);
  if (status != 0) return injected(status, __func__);
  ++this_group().depth;
  return ncclSuccess;
}

ncclResult_t ncclGroupEnd() {
  const int status = enter(__func__);
  const Inside inside(__func__);
  if (this_group().depth == 0) return refuse(ncclInvalidUsage, "ncclGroupEnd: no group is open");
  if (status != 0) injected(status, __func__);
  --this_group().depth;
  const ncclResult_t result = submit();
  return status != 0 ? ncclResult_t(status) : result;
}

ncclResult_t ncclAllReduce(const void* sendbuff, void* recvbuff, size_t count,
                           ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm,
                           cudaStream_t stream) {
  return communicate({{Kind::kAllReduce, count, datatype, op}, sendbuff, recvbuff, comm, stream});
}

ncclResult_t ncclBroadcast(const void* sendbuff, void* recvbuff, size_t count,
                           ncclDataType_t datatype, int root, ncclComm_t comm,
                           cudaStream_t stream) {
  return communicate(
      {{Kind::kBroadcast, count, datatype, ncclSum, root}, sendbuff, recvbuff, comm, stream});
}

ncclResult_t ncclReduce(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype,
                        ncclRedOp_t op, int root, ncclComm_t comm, cudaStream_t stream) {
  return communicate(
      {{Kind::kReduce, count, datatype, op, root}, sendbuff, recvbuff, comm, stream});
}

ncclResult_t ncclAllGather(const void* sendbuff, void* recvbuff, size_t sendcount,
                           ncclDataType_t datatype, ncclComm_t comm, cudaStream_t stream) {
  return communicate({{Kind::kAllGather, sendcount, datatype}, sendbuff, recvbuff, comm, stream});
}

ncclResult_t ncclReduceScatter(const void* sendbuff, void* recvbuff, size_t recvcount,
                               ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm,
                               cudaStream_t stream) {
  return communicate(
      {{Kind::kReduceScatter, recvcount, datatype, op}, sendbuff, recvbuff, comm, stream});
}

ncclResult_t ncclSend(const void* sendbuff, size_t count, ncclDataType_t datatype, int peer,
                      ncclComm_t comm, cudaStream_t stream) {
  return communicate(
      {{Kind::kSend, count, datatype, ncclSum, peer}, sendbuff, nullptr, comm, stream});
}

ncclResult_t ncclRecv(void* recvbuff, size_t count, ncclDataType_t datatype, int peer,
                      ncclComm_t comm, cudaStream_t stream) {
  return communicate(
      {{Kind::kRecv, count, datatype, ncclSum, peer}, nullptr, recvbuff, comm, stream});
}
