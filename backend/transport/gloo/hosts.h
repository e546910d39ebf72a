// How the members of a group are spread over hosts.
#pragma once

#include <vector>

#include "backend/transport/gloo/network.h"
#include "backend/transport/roster.h"

namespace tarry::backend::gloo {

// Hosts are numbered in the order of their first members, and list their members in rank order.
class Hosts {
 public:
  Hosts(const Roster& roster, const Network& network);

  int count() const { return static_cast<int>(members_.size()); }
  int of(int member) const { return host_of_[member]; }
  const std::vector<int>& members(int host) const { return members_[host]; }
  int size(int host) const { return static_cast<int>(members_[host].size()); }
  int largest_size() const;
  // A member's rank among those of its host.
  int place(int member) const { return place_[member]; }

  // A table with a row for each member keeps the rows of each host together.
  int first_row(int host) const { return first_row_[host]; }
  int row(int member) const { return first_row(of(member)) + place(member); }

 private:
  std::vector<std::vector<int>> members_;
  std::vector<int> host_of_;
  std::vector<int> place_;
  std::vector<int> first_row_;
};

}  // namespace tarry::backend::gloo
