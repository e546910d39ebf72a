// Both sides begin a transfer by sending its type. Once each has found the other's equal, the
// payload goes straight from one tensor to the other.
#include "backend/transport/gloo/wire_flow.h"

#include <deque>

#include "backend/transport/matching.h"

namespace tarry::backend::gloo {
namespace {

// A large tensor goes in bursts, so that it holds up no other group and its progress shows.
constexpr int64_t kBurstBytes = 1 << 20;
constexpr size_t kBurstsInFlight = 2;

class WireFlow final : public Flow {
 public:
  WireFlow(const Roster& roster, Wire& wire, Doorbell& bell, bool is_send, int peer)
      : roster_(roster), wire_(wire), bell_(bell), is_send_(is_send), peer_(peer) {}

  Progress advance(const Transfer& transfer) override {
    const size_t in_flight = parcels_.size();
    while (!parcels_.empty() && parcels_.front()->has_finished()) parcels_.pop_front();
    if (stage_ == Stage::kNew) return begin(transfer);
    if (stage_ == Stage::kBegun && parcels_.empty()) match();
    const bool has_advanced = parcels_.size() < in_flight;
    if (stage_ == Stage::kMatched) move(transfer);
    if (!parcels_.empty()) return has_advanced ? Progress::kSome : Progress::kNone;
    stage_ = Stage::kNew;
    posted_ = 0;
    return Progress::kFinished;
  }

 private:
  enum class Stage : uint8_t { kNew, kBegun, kMatched };

  Progress begin(const Transfer& transfer) {
    (is_send_ ? sent_ : expected_) = TypeRecord::of(transfer.type);
    post(is_send_, Traffic::kSentType, std::as_writable_bytes(std::span(&sent_, 1)));
    post(!is_send_, Traffic::kExpectedType, std::as_writable_bytes(std::span(&expected_, 1)));
    stage_ = Stage::kBegun;
    return Progress::kSome;
  }

  void match() {
    const int self = roster_.rank();
    match_types(roster_, is_send_ ? self : peer_, sent_, is_send_ ? peer_ : self, expected_);
    stage_ = Stage::kMatched;
  }

  void move(const Transfer& transfer) {
    while (parcels_.size() < kBurstsInFlight && posted_ < transfer.type.bytes()) {
      const int64_t bytes = std::min(kBurstBytes, transfer.type.bytes() - posted_);
      post(is_send_, Traffic::kTransfer, {transfer.data + posted_, static_cast<size_t>(bytes)});
      posted_ += bytes;
    }
  }

  void post(bool is_outgoing, Traffic traffic, std::span<std::byte> bytes) {
    const uint64_t tag = tag_of(roster_.number(), traffic);
    parcels_.push_back(is_outgoing ? wire_.send(tag, bytes, bell_)
                                   : wire_.receive(tag, bytes, bell_));
  }

  const Roster& roster_;
  Wire& wire_;
  Doorbell& bell_;
  bool is_send_;
  int peer_;

  Stage stage_ = Stage::kNew;
  TypeRecord sent_{};
  TypeRecord expected_{};
  int64_t posted_ = 0;
  std::deque<std::unique_ptr<Parcel>> parcels_;
};

}  // namespace

std::unique_ptr<Flow> open_flow(const Roster& roster, const Network& network, Doorbell& bell,
                                bool is_send, int peer) {
  return std::make_unique<WireFlow>(roster, network.wire(roster.world_rank(peer)), bell, is_send,
                                    peer);
}

}  // namespace tarry::backend::gloo
