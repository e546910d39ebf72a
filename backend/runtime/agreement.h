// The rounds in which the members of one group settle which collectives launch together, and where.
// docs/agreement.md has the protocol and the argument that it cannot deadlock.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "backend/runtime/offer.h"
#include "backend/source_line.h"
#include "backend/transport/control_plane.h"
#include "backend/transport/noticeboard.h"
#include "ir/hash.h"

namespace tarry::backend {

class Agreement {
 public:
  // Words for an entry of this rank's offer, such as "all_reduce(f32[2], sum) at train.cpp:7".
  using Describe = std::function<std::string(size_t entry)>;

  using SiteOf = std::function<CallSite(size_t entry)>;

  struct Rules {
    bool consults_peers = true;   // False only to show what goes wrong without agreement.
    bool compares_lines = false;  // Calls from different source lines are a mismatch.
  };

  // `ranks` are the members' ranks in the world. All of them have a `board`, or none.
  Agreement(ControlPlane& control, int group, std::vector<int> ranks, Rules rules,
            Noticeboard* board = nullptr);

  // Opens a round. Does not block, so it can be called well before the offer's first slot.
  void post(Offer offer, const SiteOf& site_of);
  // Blocks until the round is settled. On a mismatch, throws the same Error on every member.
  // While `is_busy` holds, this rank has not got that far itself, so no peer counts as late.
  std::shared_ptr<const Settlement> await(const Describe& describe,
                                          const std::function<bool()>& is_busy);

 private:
  // One message from each member, this one's included. A member that has exited gives none.
  using Messages = std::vector<std::optional<std::string>>;

  uint64_t digest_of_line(CallSite site);
  Channel channel() const { return {group_, Channel::Purpose::kAgreement}; }
  void send_to_peers(const std::string& message);
  Messages only_own(const std::string& own) const;
  Messages completed(Messages messages, const std::function<bool()>& is_busy = {});
  Messages all_gather(const std::string& own);

  std::shared_ptr<const Settlement> reconcile(const Describe& describe);
  [[noreturn]] void report_mismatch(size_t entry, const Describe& describe);

  ControlPlane& control_;
  const int group_;
  const std::vector<int> ranks_;
  std::vector<int> peers_;
  const Rules rules_;
  Noticeboard* const board_;
  std::map<CallSite, uint64_t> lines_;

  Offer offer_;
  std::string summary_;
  int64_t settled_ = 0;  // Collectives of this group, over the whole job.
  // By the members' summaries. All members see the same rounds, so they fill and empty it alike.
  std::map<Messages, std::shared_ptr<const Settlement>> known_;
};

}  // namespace tarry::backend
