#include "core/distributed/metadata.h"

#include "core/distributed/objects.h"
#include "core/record/call.h"
#include "ir/fail.h"

namespace tarry::core {
namespace {

constexpr char kDone = '+';
constexpr char kFailed = '-';

// Without the name of the call, which the shared error will have.
std::string cause_of(const std::exception& error) {
  const std::string prefix = fmt::format("[{}] ", call_name());
  const std::string_view message = error.what();
  return std::string(message.substr(message.starts_with(prefix) ? prefix.size() : 0));
}

}  // namespace

std::vector<std::string> share_text(const std::string& text, distributed::ProcessGroup group) {
  return all_gather_strings(text, Member(group, ir::Why::kMetadata));
}

void check_same_on_all(const std::string& request, distributed::ProcessGroup group) {
  check_all_same(share_text(request, group), group);
}

void check_all_same(const std::vector<std::string>& requests, distributed::ProcessGroup group) {
  for (size_t rank = 1; rank < requests.size(); ++rank) {
    if (requests[rank] == requests[0]) continue;
    fail(call_name(), "rank {} asked for {}, but rank {} for {}", group.ranks()[0], requests[0],
         group.ranks()[rank], requests[rank]);
  }
}

std::vector<std::string> share_or_throw(distributed::ProcessGroup group,
                                        const std::function<std::string()>& step) {
  std::string outcome;
  try {
    outcome = kDone + step();
  } catch (const std::exception& error) {
    outcome = kFailed + cause_of(error);
  }
  std::vector<std::string> outcomes = share_text(outcome, group);
  for (size_t rank = 0; rank < outcomes.size(); ++rank) {
    const bool has_failed = outcomes[rank][0] == kFailed;
    outcomes[rank].erase(0, 1);
    if (has_failed) fail(call_name(), "on rank {}: {}", group.ranks()[rank], outcomes[rank]);
  }
  return outcomes;
}

void all_or_none(distributed::ProcessGroup group, const std::function<void()>& step) {
  share_or_throw(group, [&] {
    step();
    return std::string();
  });
}

}  // namespace tarry::core
