#include "backend/cuda/nccl/nccl_communicator.h"

#include <cstring>
#include <set>

#include <tarry/error.h>

#include "backend/cuda/nccl/calls.h"
#include "backend/cuda/nccl/members.h"
#include "backend/cuda/stream.h"
#include "backend/transport/wording.h"
#include "ir/fail.h"

namespace tarry::backend::cuda {
namespace {

using namespace std::chrono_literals;
using Purpose = Channel::Purpose;

// A job may fail over a later call, just as this one finishes. It gets this long to.
constexpr std::chrono::nanoseconds kGrace = 1s;

// One launch, from its calls to its end.
struct Flight {
  CollectiveCall call;
  Communicator::Callbacks callbacks;
  std::vector<ncclComm_t> communicators = {};
  bool is_counted = false;  // Among the context's collectives in flight.
  std::optional<std::string> error = {};
};

class NcclCommunicator final : public Communicator {
 public:
  NcclCommunicator(Nccl& nccl, Members members)
      : nccl_(nccl), context_(nccl.context()), members_(std::move(members)) {}

  void launch(Stream& stream, CollectiveCall call, Callbacks callbacks) override {
    auto& own = static_cast<CudaStream&>(stream);
    auto flight = std::make_shared<Flight>(Flight{std::move(call), std::move(callbacks)});
    const ProfilerRange range(std::string(flight->call.op->name).c_str());
    attempt(*flight, [&] { take_off(*flight, own.handle()); });
    own.watch([this, flight](const Marker& end) { land(*flight, end); });
  }

 private:
  // ---- On the submitter's thread

  void take_off(Flight& flight, cudaStream_t stream) {
    const CollectiveCall& call = flight.call;
    const bool is_exchange = call.op == &ir::ops::exchange;
    if (call.op == &ir::ops::all_to_all) members_.compare_counts(call);
    flight.communicators = is_exchange ? connect_pairs(call) : std::vector{connect_all(call)};

    const auto calls = [&] {
      if (!is_exchange) return call_nccl(call, {all_, members_.rank(), members_.size(), stream});
      for (const Transfer& each : call.transfers) {
        call_nccl(each, {pairs_.at(each.peer), seat_beside(each.peer), 2, stream});
      }
    };
    context_.collective_launched();
    flight.is_counted = true;
    nccl_.issue(flight.communicators, calls, patience(call));
  }

  ncclComm_t connect_all(const CollectiveCall& call) {
    if (all_ != nullptr) return all_;
    const bool leads = members_.rank() == 0;
    const ncclUniqueId id = leads ? nccl_.new_id() : receive_id(0, Purpose::kSetup, call);
    for (int peer = 1; leads && peer < members_.size(); ++peer) post_id(peer, Purpose::kSetup, id);
    return all_ = nccl_.connect({{id, members_.size(), members_.rank()}}, patience(call))[0];
  }

  std::vector<ncclComm_t> connect_pairs(const CollectiveCall& call) {
    std::set<int> peers;
    for (const Transfer& transfer : call.transfers) peers.insert(transfer.peer);

    // The lower rank of a pair makes its id. Going downwards, all are posted before any is awaited.
    std::vector<int> strangers;
    std::vector<Nccl::Seat> seats;
    for (const int peer : std::vector(peers.rbegin(), peers.rend())) {
      if (pairs_.contains(peer)) continue;
      const bool leads = seat_beside(peer) == 0;
      const ncclUniqueId id = leads ? nccl_.new_id() : receive_id(peer, Purpose::kPairing, call);
      if (leads) post_id(peer, Purpose::kPairing, id);
      strangers.push_back(peer);
      seats.push_back({id, 2, seat_beside(peer)});
    }
    if (!seats.empty()) {
      const std::vector<ncclComm_t> made = nccl_.connect(seats, patience(call));
      for (size_t i = 0; i < made.size(); ++i) pairs_[strangers[i]] = made[i];
    }

    std::vector<ncclComm_t> communicators;
    communicators.reserve(peers.size());
    for (const int peer : peers) communicators.push_back(pairs_.at(peer));
    return communicators;
  }

  int seat_beside(int peer) const { return members_.rank() < peer ? 0 : 1; }

  void post_id(int peer, Purpose purpose, const ncclUniqueId& id) const {
    members_.post(peer, purpose, {id.internal, sizeof id.internal});
  }

  ncclUniqueId receive_id(int peer, Purpose purpose, const CollectiveCall& call) const {
    const std::string bytes = members_.receive(peer, purpose, call);
    ncclUniqueId id;
    if (bytes.size() != sizeof id.internal) fail("nccl", "a rank sent an id that makes no sense");
    std::memcpy(id.internal, bytes.data(), bytes.size());
    return id;
  }

  // ---- On the stream's follower, once the input is ready

  void land(Flight& flight, const Marker& end) {
    attempt(flight, [&] {
      if (const auto objection = flight.callbacks.veto()) throw Error(*objection);
      members_.clear(flight.call);
      nccl_.await(flight.communicators, end, patience(flight.call));
    });
    context_.await(end);  // Even an aborted launch uses its buffers until it has left the stream.
    if (flight.is_counted) context_.collective_landed();
    flight.callbacks.done(std::move(flight.error));
  }

  // ---- On both

  // Every error is fatal to NCCL. The peers hear the cause first, and only then see the abort.
  template <typename Step>
  void attempt(Flight& flight, const Step& step) {
    if (flight.error) return;
    try {
      step();
    } catch (const std::exception& error) {
      const bool names_no_rank = std::string_view(error.what()).starts_with("[nccl]") ||
                                 std::string_view(error.what()).starts_with("[cuda]");
      flight.error = !names_no_rank
                         ? error.what()
                         : fmt::format("{}\n  on rank {}, in {}", error.what(),
                                       members_.control().rank(), members_.describe(flight.call));
      members_.control().fail(*flight.error);
      nccl_.abort();
    }
  }

  Nccl::Patience patience(const CollectiveCall& call) const {
    return [this, &call, give_up = std::optional<std::chrono::nanoseconds>()](
               std::chrono::nanoseconds waited) mutable {
      if (const std::optional<std::string> failure = members_.control().failure()) {
        if (!give_up) give_up = waited + kGrace;
        if (waited > *give_up) throw Error(*failure);
      }
      const std::chrono::milliseconds timeout = context_.settings().timeout;
      if (waited < timeout) return;
      const std::vector<int> peers = members_.peers_in(call);
      const int rank = members_.control().rank();
      fail("job", "{}: NCCL has not finished {}",
           timed_out(rank, timeout, peers.empty() ? std::vector{rank} : peers),
           members_.describe(call));
    };
  }

  Nccl& nccl_;
  Context& context_;
  const Members members_;
  ncclComm_t all_ = nullptr;
  std::map<int, ncclComm_t> pairs_;  // By peer.
};

}  // namespace

std::unique_ptr<Communicator> make_communicator(Nccl& nccl, ControlPlane& control, int group,
                                                std::vector<int> ranks) {
  return std::make_unique<NcclCommunicator>(nccl, Members(control, group, std::move(ranks)));
}

}  // namespace tarry::backend::cuda
