// The ranks that take part in a collective.
//
//   dist::ProcessGroup world = dist::init_process_group();
//   dist::ProcessGroup pair = dist::new_group({0, 1});
//   if (pair.is_member()) x = dist::all_reduce(x, dist::ReduceOp::SUM, pair);
#pragma once

#include <string>
#include <vector>

namespace tarry::core {
struct Groups;
}

namespace tarry::distributed {

// A small handle. Groups last until the process exits.
class ProcessGroup {
 public:
  // The world. Using it before init_process_group() throws.
  ProcessGroup() = default;

  // This process's rank within the group, or -1 if it is not a member.
  int rank() const;
  int size() const;
  bool is_member() const { return rank() >= 0; }
  // The members' ranks in the world. They ascend, unless c10d made the group.
  const std::vector<int>& ranks() const;
  // Errors and logs name groups by this. The world is 0.
  int id() const { return id_; }

 private:
  friend struct core::Groups;
  explicit ProcessGroup(int id) : id_(id) {}

  int id_ = 0;
};

// Blocks until all ranks of the launcher's job have called it. Without a launcher the world has
// one rank. Later calls return the same group.
ProcessGroup init_process_group();
bool is_initialized();

// Every rank of the world calls it, member or not, with the same ranks. Flushes and blocks.
ProcessGroup new_group(std::vector<int> ranks);

// Fails the job on every rank, quoting `reason`. It is for an error that this rank has caught,
// since one that nobody catches is quoted anyway. It returns at once, and does nothing before
// init_process_group().
void abort(const std::string& reason);

}  // namespace tarry::distributed
