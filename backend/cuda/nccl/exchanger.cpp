#include "backend/cuda/nccl/exchanger.h"

#include <deque>
#include <utility>

#include "backend/cuda/nccl/calls.h"
#include "backend/transport/wording.h"
#include "ir/fail.h"

namespace tarry::backend::cuda {
namespace {

using Purpose = Channel::Purpose;

// Each side of a link has a channel on which it announces a transfer, and one on which it clears
// it.
Purpose announcing(bool sends) { return sends ? Purpose::kSending : Purpose::kExpecting; }
Purpose clearing(bool sends) { return sends ? Purpose::kSent : Purpose::kReceived; }

// The first trouble of a batch's transfers, whose followers are different threads.
class Verdict {
 public:
  Trouble add(const Trouble& trouble) {
    const std::lock_guard lock(mutex_);
    if (!first_) first_ = trouble;
    return first_;
  }

 private:
  std::mutex mutex_;
  Trouble first_;
};

}  // namespace

// Nothing here waits for one peer while another's transfer could go on.
class Exchanger::Batch {
 public:
  Batch(Exchanger& owner, CudaStream& stream, const Communicator::Callbacks& callbacks)
      : owner_(owner),
        nccl_(owner.nccl_),
        overseer_(owner.overseer_),
        members_(owner.members_),
        stream_(stream),
        callbacks_(callbacks),
        subject_(members_.subject("a send or receive")),
        start_(stream.record()) {
    stream.commit();
  }

  Trouble run(const std::vector<Transfer>& transfers) {
    return overseer_.attempt(subject_, [&] {
      for (const Transfer& transfer : transfers) announce(transfer);
      const Nccl::Patience patience = overseer_.patience(subject_);
      for (const Poller poller; !advance_all(); poller.pause()) patience(poller.elapsed());
    });
  }

  // Joins the links' streams to the batch's.
  void finish(const Trouble& trouble) {
    for (auto& [ends, flow] : flows_) {
      if (flow.taking_off) follow(flow, trouble);
      stream_.wait(flow.link.stream.record());
      flow.link.stream.commit();
    }
    stream_.then([&overseer = overseer_, trouble, verdict = verdict_, done = callbacks_.done] {
      if (trouble) overseer.fail_job(*trouble);
      done(verdict->add(trouble));
    });
  }

 private:
  // The transfers on one link, which match the peer's in order.
  struct Flow {
    Link& link;
    std::deque<const Transfer*> left = {};
    bool is_matched = false;  // The first of `left`.
    std::optional<Flight> taking_off = {};
  };

  void announce(const Transfer& transfer) {
    const int self = members_.rank();
    const Ends ends = transfer.is_send ? Ends(self, transfer.peer) : Ends(transfer.peer, self);
    Link& link = owner_.links_.try_emplace(ends, nccl_.context()).first->second;
    const auto [flow, is_new] = flows_.try_emplace(ends, Flow{link});
    if (is_new) link.stream.wait(start_);
    flow->second.left.push_back(&transfer);
    if (transfer.is_send && !link.id) {
      link.id = nccl_.new_id();
      members_.post_id(transfer.peer, Purpose::kLinking, *link.id);
    }
    members_.post(transfer.peer, announcing(transfer.is_send), ir::to_string(transfer.type));
  }

  // Returns whether all have been launched.
  bool advance_all() {
    std::vector<int> absent;
    for (auto& [ends, flow] : flows_) {
      while (!flow.left.empty() && advance(flow)) flow.left.pop_front();
      if (flow.left.empty()) continue;
      const int peer = members_.world_rank(flow.left.front()->peer);
      if (std::ranges::count(absent, peer) == 0) absent.push_back(peer);
    }
    subject_.peers = std::move(absent);
    return subject_.peers.empty();
  }

  // Returns whether the flow's first transfer has been launched.
  bool advance(Flow& flow) {
    const Transfer& transfer = *flow.left.front();
    Link& link = flow.link;
    if (!flow.is_matched && !match(transfer)) return false;
    flow.is_matched = true;
    if (!flow.taking_off) {
      if (!connect(link, transfer)) return false;
      const Route route{link.communicator, transfer.is_send ? 0 : 1, 2, link.stream.handle()};
      overseer_.take_off(flow.taking_off.emplace(flight_for(transfer)), link.communicator,
                         [&] { call_nccl(transfer, route); });
    }
    // NCCL starts kernels in the order of their launches. Only a link's first needs the peer's
    // help.
    if (link.has_carried) nccl_.settle(link.communicator, overseer_.patience(subject_));
    if (!nccl_.is_ready(link.communicator)) return false;
    link.has_carried = true;
    flow.is_matched = false;
    follow(flow, std::nullopt);
    return true;
  }

  bool match(const Transfer& transfer) const {
    const Purpose channel = announcing(!transfer.is_send);
    if (!members_.can_receive(transfer.peer, channel)) return false;
    const std::string own = ir::to_string(transfer.type);
    const std::string other = members_.receive(transfer.peer, channel, subject_);
    if (other == own) return true;
    const int self = members_.world_rank(members_.rank());
    const int peer = members_.world_rank(transfer.peer);
    fail("exchange", "{}{}",
         transfer.is_send ? mismatched(self, own, peer, other) : mismatched(peer, other, self, own),
         members_.roll_call(members_.rank(), transfer.peer));
  }

  bool connect(Link& link, const Transfer& transfer) {
    if (link.communicator == nullptr) {
      // All that is in flight has been matched, and so lands without any more from this rank.
      if (!nccl_.context().is_idle()) return false;
      if (!link.id) link.id = members_.receive_id(transfer.peer, Purpose::kLinking, subject_);
      link.communicator = nccl_.begin_connecting(*link.id, 2, transfer.is_send ? 0 : 1);
    }
    return nccl_.is_ready(link.communicator);
  }

  Flight flight_for(const Transfer& transfer) const {
    const Subject subject{subject_.name, {members_.world_rank(transfer.peer)}};
    const auto clear = [&members = members_, peer = transfer.peer, sends = transfer.is_send,
                        subject] {
      members.post(peer, clearing(sends), "");
      members.receive(peer, clearing(!sends), subject);
    };
    return {subject, callbacks_.veto, clear,
            [verdict = verdict_](const Trouble& trouble) { verdict->add(trouble); }};
  }

  void follow(Flow& flow, const Trouble& trouble) {
    flow.taking_off->trouble = trouble;
    overseer_.follow(*std::exchange(flow.taking_off, std::nullopt), flow.link.stream);
    flow.link.stream.commit();
  }

  Exchanger& owner_;
  Nccl& nccl_;
  const Overseer& overseer_;
  const Members& members_;
  CudaStream& stream_;
  const Communicator::Callbacks& callbacks_;
  Subject subject_;
  const EventPtr start_;
  const std::shared_ptr<Verdict> verdict_ = std::make_shared<Verdict>();
  std::map<Ends, Flow> flows_;  // In an order that all ranks share.
};

void Exchanger::launch(CudaStream& stream, const std::vector<Transfer>& transfers,
                       const Communicator::Callbacks& callbacks) {
  Batch batch(*this, stream, callbacks);
  if (!trouble_) trouble_ = batch.run(transfers);
  batch.finish(trouble_);
}

}  // namespace tarry::backend::cuda
