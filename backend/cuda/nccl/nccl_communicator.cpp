#include "backend/cuda/nccl/nccl_communicator.h"

#include <cstring>

#include "backend/cuda/nccl/calls.h"
#include "backend/cuda/nccl/exchanger.h"
#include "backend/transport/wording.h"
#include "ir/fail.h"

namespace tarry::backend::cuda {
namespace {

using Purpose = Channel::Purpose;

class NcclCommunicator final : public Communicator {
 public:
  NcclCommunicator(Nccl& nccl, ControlPlane& control, int group, std::vector<int> ranks)
      : nccl_(nccl), overseer_(nccl, control), members_(control, group, std::move(ranks)) {}

  void launch(Stream& stream, CollectiveCall call, Callbacks callbacks) override {
    auto& own = static_cast<CudaStream&>(stream);
    const Subject subject = members_.subject(call.op->name);
    const ProfilerRange range(subject.name.c_str());
    if (call.op == &ir::ops::exchange) return exchanger_.launch(own, call.transfers, callbacks);

    Flight flight{subject, std::move(callbacks.veto),
                  [this, subject] { members_.all_gather(Purpose::kCleared, "", subject); },
                  std::move(callbacks.done)};
    if (!trouble_) trouble_ = overseer_.attempt(subject, [&] { take_off(flight, call, own); });
    flight.trouble = trouble_;
    overseer_.follow(std::move(flight), own);
  }

 private:
  void take_off(Flight& flight, const CollectiveCall& call, CudaStream& stream) {
    if (call.op == &ir::ops::all_to_all) compare_counts(call, flight.subject);
    if (communicator_ == nullptr) connect(flight.subject);
    const Route route{communicator_, members_.rank(), members_.size(), stream.handle()};
    overseer_.take_off(flight, communicator_, [&] { call_nccl(call, route); });
    nccl_.settle(communicator_, overseer_.patience(flight.subject));
  }

  void connect(const Subject& subject) {
    const bool leads = members_.rank() == 0;
    const ncclUniqueId id =
        leads ? nccl_.new_id() : members_.receive_id(0, Purpose::kSetup, subject);
    for (int peer = 1; leads && peer < members_.size(); ++peer) {
      members_.post_id(peer, Purpose::kSetup, id);
    }
    // Only this thread launches collectives, so the device stays idle without being held.
    nccl_.context().when_idle([] {});
    communicator_ = nccl_.begin_connecting(id, members_.size(), members_.rank());
    nccl_.settle(communicator_, overseer_.patience(subject));
  }

  // Every member checks every pair, so that all report the same mismatch.
  void compare_counts(const CollectiveCall& call, const Subject& subject) const {
    std::vector<int64_t> own = call.send_counts;
    own.insert(own.end(), call.receive_counts.begin(), call.receive_counts.end());
    const std::string bytes(reinterpret_cast<const char*>(own.data()), own.size() * sizeof own[0]);
    std::vector<std::vector<int64_t>> counts;
    for (const std::string& message : members_.all_gather(Purpose::kSetup, bytes, subject)) {
      if (message.size() != bytes.size()) fail("all_to_all", "a rank's sizes make no sense");
      std::memcpy(counts.emplace_back(own.size()).data(), message.data(), message.size());
    }
    const int size = members_.size();
    for (int from = 0; from < size; ++from) {
      for (int to = 0; to < size; ++to) {
        const int64_t sent = counts[from][to];
        const int64_t expected = counts[to][size + from];
        if (sent == expected) continue;
        fail("all_to_all", "{}{}",
             mismatched(members_.world_rank(from), sent, members_.world_rank(to), expected),
             members_.roll_call(from, to));
      }
    }
  }

  Nccl& nccl_;
  const Overseer overseer_;
  const Members members_;
  Exchanger exchanger_{nccl_, overseer_, members_};
  ncclComm_t communicator_ = nullptr;
  Trouble trouble_;  // After any, this rank is out of step with its peers.
};

}  // namespace

std::unique_ptr<Communicator> make_communicator(Nccl& nccl, ControlPlane& control, int group,
                                                std::vector<int> ranks) {
  return std::make_unique<NcclCommunicator>(nccl, control, group, std::move(ranks));
}

}  // namespace tarry::backend::cuda
