#include "backend/cuda/nccl/members.h"

#include <algorithm>

#include "ir/fail.h"

namespace tarry::backend::cuda {

Members::Members(ControlPlane& control, int group, std::vector<int> ranks)
    : control_(control),
      group_(group),
      ranks_(std::move(ranks)),
      rank_(static_cast<int>(std::ranges::find(ranks_, control.rank()) - ranks_.begin())) {}

Subject Members::subject(std::string_view call) const {
  Subject subject{fmt::format("{} on group {}", call, group_), ranks_};
  subject.peers.erase(subject.peers.begin() + rank_);
  return subject;
}

void Members::post(int peer, Purpose purpose, std::string message) const {
  control_.post(ranks_[peer], {group_, purpose}, std::move(message));
}

bool Members::can_receive(int peer, Purpose purpose) const {
  return control_.can_receive(ranks_[peer], {group_, purpose});
}

std::string Members::receive(int peer, Purpose purpose, const Subject& subject) const {
  return unwrap(control_.receive(ranks_[peer], {group_, purpose}, subject.name), ranks_[peer],
                subject);
}

std::string Members::unwrap(std::optional<std::string> message, int rank,
                            const Subject& subject) const {
  if (!message) {
    fail("job", "rank {} exited while rank {} waited for it in {}", rank, ranks_[rank_],
         subject.name);
  }
  return *std::move(message);
}

std::vector<std::string> Members::all_gather(Purpose purpose, const std::string& own,
                                             const Subject& subject) const {
  for (int member = 0; member < size(); ++member) post(member, purpose, own);
  std::vector<std::string> messages;
  for (auto& message : control_.receive_from_each(ranks_, {group_, purpose}, subject.name)) {
    messages.push_back(unwrap(std::move(message), ranks_[messages.size()], subject));
  }
  return messages;
}

void Members::post_id(int peer, Purpose purpose, const ncclUniqueId& id) const {
  post(peer, purpose, {id.internal, sizeof id.internal});
}

ncclUniqueId Members::receive_id(int peer, Purpose purpose, const Subject& subject) const {
  const std::string bytes = receive(peer, purpose, subject);
  ncclUniqueId id;
  if (bytes.size() != sizeof id.internal) fail("nccl", "a rank sent an id that makes no sense");
  std::ranges::copy(bytes, id.internal);
  return id;
}

}  // namespace tarry::backend::cuda
