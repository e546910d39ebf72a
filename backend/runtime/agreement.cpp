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

Agreement::Agreement(ControlPlane& control, int group, std::vector<int> ranks, Rules rules)
    : control_(control), group_(group), ranks_(std::move(ranks)), peers_(ranks_), rules_(rules) {
  std::erase(peers_, control.rank());
  if (!rules_.consults_peers) peers_.clear();
}

void Agreement::post(Offer offer, const SiteOf& site_of) {
  offer_ = std::move(offer);
  for (size_t entry = 0; rules_.compares_lines && entry < offer_.size(); ++entry) {
    offer_[entry].descriptor ^= digest_of_line(site_of(entry));
  }
  summary_ = summary_of(offer_);
  send_to_peers(summary_);
}

// Addresses differ from one process to the next, but lines do not.
uint64_t Agreement::digest_of_line(CallSite site) {
  const auto [line, is_new] = lines_.try_emplace(site);
  if (is_new) line->second = ir::digest_of(source_line(site)).low;
  return line->second;
}

std::shared_ptr<const Settlement> Agreement::await(const Describe& describe,
                                                   const std::function<bool()>& is_busy) {
  Messages summaries = receive_from_peers(summary_, is_busy);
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
  for (const int peer : peers_)
    control_.post(peer, {group_, Channel::Purpose::kAgreement}, message);
}

Agreement::Messages Agreement::receive_from_peers(const std::string& own,
                                                  const std::function<bool()>& is_busy) {
  Messages messages = control_.receive_from_each(
      peers_, {group_, Channel::Purpose::kAgreement},
      fmt::format("collective {} of group {}", settled_, group_), is_busy);
  const auto place = std::ranges::find(ranks_, control_.rank()) - ranks_.begin();
  messages.insert(peers_.empty() ? messages.begin() : messages.begin() + place, own);
  return messages;
}

Agreement::Messages Agreement::all_gather(const std::string& own) {
  send_to_peers(own);
  return receive_from_peers(own);
}

}  // namespace tarry::backend
