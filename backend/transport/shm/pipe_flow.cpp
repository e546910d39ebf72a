// Both sides of a pipe begin a transfer by publishing its type. Once each has seen the other's and
// found it equal, the payload streams through the pipe's ring.
#include "backend/transport/shm/pipe_flow.h"

#include <cstring>

namespace tarry::backend::shm {
namespace {

// Several to a ring, so that the receiver empties one while the sender fills the next.
constexpr int64_t kBurstBytes = kPipeBytes / 4;

class PipeFlow final : public Flow {
 public:
  PipeFlow(Group& group, bool is_send, int peer)
      : group_(group),
        roster_(group.roster()),
        is_send_(is_send),
        peer_(peer),
        from_(is_send ? roster_.rank() : peer),
        to_(is_send ? peer : roster_.rank()),
        pipe_(group.open_pipe(from_, to_)),
        own_(is_send ? pipe_.sender : pipe_.receiver),
        other_(is_send ? pipe_.receiver : pipe_.sender) {}

  Progress advance(const Transfer& transfer) override {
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
  Progress begin(const Transfer& transfer) {
    own_.types[own_.transfers_begun % 2] = TypeRecord::of(transfer.type);
    ++own_.transfers_begun;
    notify_peer();
    stage_ = Stage::kBegun;
    return Progress::kSome;
  }

  Progress match() {
    const int64_t number = own_.transfers_begun - 1;
    if (other_.transfers_begun <= number) return Progress::kNone;
    match_types(roster_, from_, pipe_.sender.types[number % 2], to_,
                pipe_.receiver.types[number % 2]);
    stage_ = Stage::kMatched;
    return Progress::kSome;
  }

  Progress move(const Transfer& transfer) {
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
    if (bytes < left) return bytes > 0 ? Progress::kSome : Progress::kNone;
    stage_ = Stage::kNew;
    moved_ = 0;
    return Progress::kFinished;
  }

  void notify_peer() const { roster_.ring(group_.layout().member(peer_).exchange_bell); }

  const Group& group_;
  const Roster& roster_;
  bool is_send_;
  int peer_;
  int from_;
  int to_;
  Pipe& pipe_;
  PipeEnd& own_;
  const PipeEnd& other_;

  Stage stage_ = Stage::kNew;
  int64_t moved_ = 0;
};

}  // namespace

std::unique_ptr<Flow> open_flow(Group& group, bool is_send, int peer) {
  return std::make_unique<PipeFlow>(group, is_send, peer);
}

}  // namespace tarry::backend::shm
