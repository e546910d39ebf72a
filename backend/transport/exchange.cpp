#include "backend/transport/exchange.h"

#include "backend/transport/matching.h"

namespace tarry::backend {
namespace {

// The transfers of one call that take one flow, in order.
struct Queue {
  bool is_done() const { return next == transfers.size(); }

  bool advance() {
    if (is_done()) return false;
    const Flow::Progress progress = flow->advance(*transfers[next]);
    if (progress == Flow::Progress::kFinished) ++next;
    return progress != Flow::Progress::kNone;
  }

  bool is_send;
  int peer;
  std::unique_ptr<Flow> flow;
  std::vector<const Transfer*> transfers = {};
  size_t next = 0;
};

void check(const Roster& roster, const std::vector<Transfer>& transfers) {
  const int world_rank = roster.world_rank(roster.rank());
  int unmatched = 0;
  for (const Transfer& transfer : transfers) {
    if (transfer.type.shape.size() > kMaxTransferDims) {
      fail("exchange", "rank {} has a tensor of {} dimensions, but the limit is {}", world_rank,
           transfer.type.shape.size(), kMaxTransferDims);
    }
    if (transfer.peer == roster.rank()) unmatched += transfer.is_send ? 1 : -1;
  }
  if (unmatched != 0) {
    fail("exchange", "rank {} must send to itself and receive from itself in the same batch",
         world_rank);
  }
}

std::vector<Queue> sort_into_queues(const std::vector<Transfer>& transfers,
                                    const OpenFlow& open_flow) {
  std::vector<Queue> queues;
  for (const Transfer& transfer : transfers) {
    auto queue = std::ranges::find_if(queues, [&](const Queue& each) {
      return each.is_send == transfer.is_send && each.peer == transfer.peer;
    });
    if (queue == queues.end()) {
      queue = queues.insert(
          queue, {transfer.is_send, transfer.peer, open_flow(transfer.is_send, transfer.peer)});
    }
    queue->transfers.push_back(&transfer);
  }
  return queues;
}

}  // namespace

void run_exchange(const Roster& roster, Doorbell& bell, const std::vector<Transfer>& transfers,
                  const OpenFlow& open_flow) {
  check(roster, transfers);
  std::vector<Queue> queues = sort_into_queues(transfers, open_flow);
  const auto advance = [&] {
    bool advanced = false;
    for (Queue& queue : queues) advanced |= queue.advance();
    return advanced;
  };
  const auto is_awaited = [&](int member) {
    return std::ranges::any_of(
        queues, [&](const Queue& queue) { return queue.peer == member && !queue.is_done(); });
  };
  while (!std::ranges::all_of(queues, &Queue::is_done)) {
    roster.wait("exchange", bell, advance, is_awaited);
  }
}

}  // namespace tarry::backend
