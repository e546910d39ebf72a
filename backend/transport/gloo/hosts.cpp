#include "backend/transport/gloo/hosts.h"

#include <map>

namespace tarry::backend::gloo {

Hosts::Hosts(const Roster& roster, const Network& network) {
  std::map<int, int> numbers;  // By the host's number in the job.
  for (int member = 0; member < roster.size(); ++member) {
    const auto [entry, is_new] =
        numbers.emplace(network.host_of(roster.world_rank(member)), count());
    if (is_new) members_.emplace_back();
    const int host = entry->second;
    host_of_.push_back(host);
    place_.push_back(size(host));
    members_[host].push_back(member);
  }
  for (int host = 0, row = 0; host < count(); row += size(host++)) first_row_.push_back(row);
}

int Hosts::largest_size() const {
  int largest = 0;
  for (int host = 0; host < count(); ++host) largest = std::max(largest, size(host));
  return largest;
}

}  // namespace tarry::backend::gloo
