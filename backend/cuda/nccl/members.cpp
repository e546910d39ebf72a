#include "backend/cuda/nccl/members.h"

#include <algorithm>
#include <cstring>

#include "backend/transport/wording.h"
#include "ir/fail.h"
#include "ir/ops/ops.h"

namespace tarry::backend::cuda {

using Purpose = Channel::Purpose;

Members::Members(ControlPlane& control, int group, std::vector<int> ranks)
    : control_(control),
      group_(group),
      ranks_(std::move(ranks)),
      rank_(static_cast<int>(std::ranges::find(ranks_, control.rank()) - ranks_.begin())) {}

std::string Members::describe(const CollectiveCall& call) const {
  const bool is_exchange = call.op == &ir::ops::exchange;
  return fmt::format("{} on group {}", is_exchange ? "a send or receive" : call.op->name, group_);
}

std::vector<int> Members::peers_in(const CollectiveCall& call) const {
  std::vector<int> peers;
  for (int peer = 0; peer < size(); ++peer) {
    const auto is_with_peer = [&](const Transfer& transfer) { return transfer.peer == peer; };
    const bool takes_part =
        call.transfers.empty() ? peer != rank_ : std::ranges::any_of(call.transfers, is_with_peer);
    if (takes_part) peers.push_back(ranks_[peer]);
  }
  return peers;
}

void Members::post(int peer, Purpose purpose, std::string message) const {
  control_.post(ranks_[peer], {group_, purpose}, std::move(message));
}

std::string Members::receive(int peer, Purpose purpose, const CollectiveCall& call) const {
  const std::string subject = describe(call);
  std::optional<std::string> message = control_.receive(ranks_[peer], {group_, purpose}, subject);
  if (!message) {
    fail("job", "rank {} exited while rank {} waited for it in {}", ranks_[peer], ranks_[rank_],
         subject);
  }
  return *std::move(message);
}

std::vector<std::string> Members::all_gather(Purpose purpose, const std::string& own,
                                             const CollectiveCall& call) const {
  for (int peer = 0; peer < size(); ++peer) {
    if (peer != rank_) post(peer, purpose, own);
  }
  std::vector<std::string> messages(size(), own);
  for (int peer = 0; peer < size(); ++peer) {
    if (peer != rank_) messages[peer] = receive(peer, purpose, call);
  }
  return messages;
}

void Members::compare_counts(const CollectiveCall& call) const {
  std::vector<int64_t> own = call.send_counts;
  own.insert(own.end(), call.receive_counts.begin(), call.receive_counts.end());
  const std::string bytes(reinterpret_cast<const char*>(own.data()), own.size() * sizeof own[0]);
  std::vector<std::vector<int64_t>> counts;
  for (const std::string& message : all_gather(Purpose::kSetup, bytes, call)) {
    if (message.size() != bytes.size()) fail("all_to_all", "a rank sent sizes that make no sense");
    std::memcpy(counts.emplace_back(own.size()).data(), message.data(), message.size());
  }
  for (int from = 0; from < size(); ++from) {
    for (int to = 0; to < size(); ++to) {
      const int64_t sent = counts[from][to];
      const int64_t expected = counts[to][size() + from];
      if (sent == expected) continue;
      fail("all_to_all", "{}", mismatched(ranks_[from], sent, ranks_[to], expected));
    }
  }
}

void Members::clear(const CollectiveCall& call) const {
  if (call.op == &ir::ops::exchange) return compare_types(call);
  all_gather(Purpose::kCleared, "", call);
}

// Transfers between two ranks match in order, by direction, so each direction has its own channel.
void Members::compare_types(const CollectiveCall& call) const {
  const auto channel = [](bool sends) { return sends ? Purpose::kSending : Purpose::kExpecting; };
  for (const Transfer& transfer : call.transfers) {
    post(transfer.peer, channel(transfer.is_send), ir::to_string(transfer.type));
  }
  for (const Transfer& transfer : call.transfers) {
    const std::string own = ir::to_string(transfer.type);
    const std::string other = receive(transfer.peer, channel(!transfer.is_send), call);
    if (other == own) continue;
    const int self = ranks_[rank_];
    const int peer = ranks_[transfer.peer];
    fail(
        "exchange", "{}",
        transfer.is_send ? mismatched(self, own, peer, other) : mismatched(peer, other, self, own));
  }
}

}  // namespace tarry::backend::cuda
