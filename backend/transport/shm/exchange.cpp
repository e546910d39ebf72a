// Both sides of a pipe begin a transfer by publishing its type. Once each has seen the other's and
// found it equal, the payload streams through the pipe's ring.
#include "backend/transport/shm/exchange.h"

#include <cstring>

#include "backend/transport/wording.h"

namespace tarry::backend::shm {
namespace {

// Several to a ring, so that the receiver empties one while the sender fills the next.
constexpr int64_t kBurstBytes = kPipeBytes / 4;

// The transfers of one call that use one end of one pipe, in order.
class Flow {
 public:
  Flow(const Group& group, bool is_send, int peer)
      : group_(group),
        is_send_(is_send),
        peer_(peer),
        from_(is_send ? group.rank() : peer),
        to_(is_send ? peer : group.rank()),
        pipe_(group.layout().pipe(from_, to_)),
        own_(is_send ? pipe_.sender : pipe_.receiver),
        other_(is_send ? pipe_.receiver : pipe_.sender) {}

  bool carries(const Transfer& transfer) const {
    return transfer.is_send == is_send_ && transfer.peer == peer_;
  }
  void add(const Transfer& transfer) { transfers_.push_back(&transfer); }
  bool is_done() const { return next_ == transfers_.size(); }
  bool awaits(int member) const { return member == peer_ && !is_done(); }

  // Does what can be done without waiting, and says whether that was anything.
  bool advance() {
    if (is_done()) return false;
    const Transfer& transfer = *transfers_[next_];
    switch (stage_) {
      case Stage::kNew: return begin(transfer);
      case Stage::kBegun: return match();
      case Stage::kMatched: break;
    }
    return move(transfer);
  }

 private:
  enum class Stage : uint8_t { kNew, kBegun, kMatched };

  // The record that this overwrites has been read: the peer has begun the transfer after it.
  bool begin(const Transfer& transfer) {
    const DimVector& shape = transfer.type.shape;
    TypeRecord& record = own_.types[own_.transfers_begun % 2];
    record.dtype = transfer.type.dtype;
    record.dims = shape.size();
    std::copy(shape.begin(), shape.end(), record.shape);
    ++own_.transfers_begun;
    notify_peer();
    stage_ = Stage::kBegun;
    return true;
  }

  bool match() {
    const int64_t number = own_.transfers_begun - 1;
    if (other_.transfers_begun <= number) return false;
    const auto type_at = [number](const PipeEnd& end) {
      const TypeRecord& record = end.types[number % 2];
      return ir::Type{record.dtype, DimVector(IntArrayRef(record.shape, record.dims))};
    };
    const ir::Type sent = type_at(pipe_.sender);
    const ir::Type expected = type_at(pipe_.receiver);
    if (sent != expected) {
      fail("exchange", "{}",
           mismatched(group_.world_rank(from_), ir::to_string(sent), group_.world_rank(to_),
                      ir::to_string(expected)));
    }
    stage_ = Stage::kMatched;
    return true;
  }

  bool move(const Transfer& transfer) {
    const int64_t left = transfer.type.bytes() - moved_;
    const int64_t position = own_.bytes_moved % kPipeBytes;
    const int64_t queued = pipe_.sender.bytes_moved - pipe_.receiver.bytes_moved;
    const int64_t available = is_send_ ? kPipeBytes - queued : queued;
    const int64_t bytes = std::min({left, available, kBurstBytes, kPipeBytes - position});
    if (bytes > 0) {
      std::byte* in_ring = pipe_.ring + position;
      std::byte* in_tensor = transfer.data + moved_;
      std::memcpy(is_send_ ? in_ring : in_tensor, is_send_ ? in_tensor : in_ring, bytes);
      own_.bytes_moved += bytes;
      notify_peer();
      moved_ += bytes;
    }
    if (bytes < left) return bytes > 0;
    ++next_;
    stage_ = Stage::kNew;
    moved_ = 0;
    return true;
  }

  void notify_peer() const { group_.ring(group_.layout().member(peer_).exchange_bell); }

  const Group& group_;
  bool is_send_;
  int peer_;
  int from_;
  int to_;
  Pipe& pipe_;
  PipeEnd& own_;
  const PipeEnd& other_;

  std::vector<const Transfer*> transfers_;
  size_t next_ = 0;
  Stage stage_ = Stage::kNew;
  int64_t moved_ = 0;
};

void check(const Group& group, const std::vector<Transfer>& transfers) {
  const int world_rank = group.world_rank(group.rank());
  int unmatched = 0;
  for (const Transfer& transfer : transfers) {
    if (transfer.type.shape.size() > kMaxTransferDims) {
      fail("exchange", "rank {} has a tensor of {} dimensions, but the limit is {}", world_rank,
           transfer.type.shape.size(), kMaxTransferDims);
    }
    if (transfer.peer == group.rank()) unmatched += transfer.is_send ? 1 : -1;
  }
  if (unmatched != 0) {
    fail("exchange", "rank {} must send to itself and receive from itself in the same batch",
         world_rank);
  }
}

std::vector<Flow> sort_into_flows(const Group& group, const std::vector<Transfer>& transfers) {
  std::vector<Flow> flows;
  for (const Transfer& transfer : transfers) {
    const auto found = std::find_if(flows.begin(), flows.end(),
                                    [&](const Flow& flow) { return flow.carries(transfer); });
    Flow& flow =
        found != flows.end() ? *found : flows.emplace_back(group, transfer.is_send, transfer.peer);
    flow.add(transfer);
  }
  return flows;
}

}  // namespace

void run_exchange(const Group& group, const std::vector<Transfer>& transfers) {
  check(group, transfers);
  std::vector<Flow> flows = sort_into_flows(group, transfers);
  const auto advance = [&] {
    bool advanced = false;
    for (Flow& flow : flows) advanced |= flow.advance();
    return advanced;
  };
  const auto is_awaited = [&](int member) {
    return std::any_of(flows.begin(), flows.end(),
                       [&](const Flow& flow) { return flow.awaits(member); });
  };
  Doorbell& bell = group.layout().member(group.rank()).exchange_bell;
  while (!std::all_of(flows.begin(), flows.end(), std::mem_fn(&Flow::is_done))) {
    group.wait("exchange", bell, advance, is_awaited);
  }
}

}  // namespace tarry::backend::shm
