#include "backend/runtime/agreement.h"

#include <agreement.pb.h>

#include <algorithm>

#include "ir/fail.h"

namespace tarry::backend {
namespace {

constexpr size_t kMaxKnownRounds = 256;

std::string summary_of(const Offer& offer) {
  static_assert(std::has_unique_object_representations_v<OfferEntry>);
  const ir::Digest digest = ir::digest_of(
      {reinterpret_cast<const char*>(offer.data()), offer.size() * sizeof(OfferEntry)});
  wire::Summary summary;
  summary.set_length(offer.size());
  summary.set_digest_low(digest.low);
  summary.set_digest_high(digest.high);
  return summary.SerializeAsString();
}

std::string encode(const Offer& offer) {
  wire::Offer message;
  for (const OfferEntry& entry : offer) {
    wire::Offer::Entry* added = message.add_entries();
    added->set_descriptor_digest(entry.descriptor);
    added->set_want(entry.want);
    added->set_joins(entry.joins);
    added->set_run(entry.run);
    added->set_turn(entry.turn);
  }
  return message.SerializeAsString();
}

Offer decode_offer(const std::string& bytes, int sender) {
  wire::Offer message;
  bool is_valid = message.ParseFromString(bytes);
  Offer offer;
  for (const wire::Offer::Entry& entry : message.entries()) {
    is_valid = is_valid && entry.want() >= 0 && entry.want() < message.entries_size() &&
               entry.joins() >= ir::kNone && entry.joins() < static_cast<int32_t>(offer.size());
    offer.push_back(
        {entry.descriptor_digest(), entry.want(), entry.joins(), entry.run(), entry.turn()});
  }
  if (!is_valid) fail("agreement", "rank {} sent an offer that makes no sense", sender);
  return offer;
}

}  // namespace

Agreement::Agreement(ControlPlane& control, int group, std::vector<int> ranks, Rules rules,
                     Noticeboard* board)
    : control_(control),
      group_(group),
      ranks_(std::move(ranks)),
      peers_(ranks_),
      rules_(rules),
      board_(rules.consults_peers ? board : nullptr) {
  std::erase(peers_, control.rank());
  if (!rules_.consults_peers) peers_.clear();
}

void Agreement::post(Offer offer, const SiteOf& site_of) {
  offer_ = std::move(offer);
  for (size_t entry = 0; rules_.compares_lines && entry < offer_.size(); ++entry) {
    offer_[entry].descriptor ^= digest_of_line(site_of(entry));
  }
  summary_ = summary_of(offer_);
  if (board_ == nullptr) return send_to_peers(summary_);
  for (const int member : board_->pin(summary_)) control_.post(ranks_[member], channel(), summary_);
}

// Addresses differ from one process to the next, but lines do not.
uint64_t Agreement::digest_of_line(CallSite site) {
  const auto [line, is_new] = lines_.try_emplace(site);
  if (is_new) line->second = ir::digest_of(source_line(site)).low;
  return line->second;
}

std::shared_ptr<const Settlement> Agreement::await(const Describe& describe,
                                                   const std::function<bool()>& is_busy) {
  Messages summaries =
      completed(board_ != nullptr ? board_->collect() : only_own(summary_), is_busy);
  std::shared_ptr<const Settlement> settlement;
  if (const auto known = known_.find(summaries); known != known_.end()) {
    settlement = known->second;
  } else {
    const bool all_alike = std::all_of(summaries.begin(), summaries.end(),
                                       [&](const auto& summary) { return summary == summary_; });
    settlement = all_alike ? std::make_shared<Settlement>(settle({offer_})) : reconcile(describe);
    if (known_.size() == kMaxKnownRounds) known_.clear();
    known_.emplace(std::move(summaries), settlement);
  }
  settled_ += static_cast<int64_t>(settlement->count);
  return settlement;
}

std::shared_ptr<const Settlement> Agreement::reconcile(const Describe& describe) {
  const Messages messages = all_gather(encode(offer_));
  std::vector<Offer> offers(ranks_.size());
  for (size_t i = 0; i < ranks_.size(); ++i) {
    if (messages[i]) offers[i] = decode_offer(*messages[i], ranks_[i]);
  }
  if (const std::optional<size_t> entry = first_mismatch(offers)) report_mismatch(*entry, describe);
  return std::make_shared<Settlement>(settle(offers));
}

void Agreement::report_mismatch(size_t entry, const Describe& describe) {
  wire::Call call;
  call.set_description(describe(entry));
  const Messages messages = all_gather(call.SerializeAsString());
  std::string calls;
  for (size_t i = 0; i < ranks_.size(); ++i) {
    const bool called = messages[i] && call.ParseFromString(*messages[i]);
    calls += fmt::format("\n  rank {} {}", ranks_[i],
                         called ? "called " + call.description() : "exited");
  }
  fail("agreement", "the ranks disagree about collective {} of group {}{}:{}",
       settled_ + static_cast<int64_t>(entry), group_,
       rules_.compares_lines ? ", or about its line (TARRY_CHECK_CALL_SITES)" : "", calls);
}

void Agreement::send_to_peers(const std::string& message) {
  for (const int peer : peers_) control_.post(peer, channel(), message);
}

Agreement::Messages Agreement::only_own(const std::string& own) const {
  if (peers_.empty()) return {own};
  Messages messages(ranks_.size());
  messages[std::ranges::find(ranks_, control_.rank()) - ranks_.begin()] = own;
  return messages;
}

// Receives those that are missing.
Agreement::Messages Agreement::completed(Messages messages, const std::function<bool()>& is_busy) {
  std::vector<int> senders;
  for (size_t i = 0; i < messages.size(); ++i) {
    if (!messages[i]) senders.push_back(ranks_[i]);
  }
  if (senders.empty()) return messages;
  Messages received = control_.receive_from_each(
      senders, channel(), fmt::format("collective {} of group {}", settled_, group_), is_busy);
  auto next = received.begin();
  for (std::optional<std::string>& message : messages) {
    if (!message) message = std::move(*next++);
  }
  return messages;
}

Agreement::Messages Agreement::all_gather(const std::string& own) {
  send_to_peers(own);
  return completed(only_own(own));
}

}  // namespace tarry::backend
