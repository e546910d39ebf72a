#include <tarry/distributed/collectives.h>
#include <tarry/factories.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "core/distributed/groups.h"
#include "core/record/call.h"
#include "core/record/engine.h"
#include "ir/fail.h"

namespace tarry {
namespace {

using distributed::ProcessGroup;

struct Group {
  std::vector<int> ranks;
  int rank = -1;
};

// The groups by id. Entries never move or change, so references to them need no lock.
class Registry {
 public:
  static Registry& get() {
    static auto* const registry = new Registry;
    return *registry;
  }

  int free_id() const {
    const std::lock_guard lock(mutex_);
    return groups_.empty() ? 0 : groups_.rbegin()->first + 1;
  }

  const Group& at(int id) const {
    const std::lock_guard lock(mutex_);
    if (groups_.empty()) fail(core::call_name(), "call init_process_group() first");
    return groups_.at(id);
  }

  void add(int id, Group group) {
    const std::lock_guard lock(mutex_);
    groups_.emplace(id, std::move(group));
  }

  std::string job_name;  // Set before the first group.

 private:
  mutable std::mutex mutex_;
  std::map<int, Group> groups_;
};

std::string to_string(const std::vector<int>& ranks) {
  return ir::to_string(std::vector<int64_t>(ranks.begin(), ranks.end()));
}

// Returns an id that is free on all ranks. It checks that they want the same group, or the members
// would wait for ranks that do not know that they are members.
int compare_with_all_ranks(const std::vector<int>& ranks, int world_size) {
  std::vector<int> row = {core::Groups::free_id()};
  row.insert(row.end(), ranks.begin(), ranks.end());
  row.resize(1 + world_size, -1);
  const Tensor rows = distributed::all_gather(from_blob(row.data(), {1, 1 + world_size}, kInt32));
  int id = 0;
  std::vector<int> first;
  for (int rank = 0; rank < world_size; ++rank) {
    row = rows[rank].to_vector<int>();
    id = std::max(id, row[0]);
    const std::vector<int> members(row.begin() + 1, std::ranges::find(row, -1));
    if (rank == 0) first = members;
    if (members == first) continue;
    fail(core::call_name(), "rank 0 asked for ranks {}, but rank {} for {}", to_string(first), rank,
         to_string(members));
  }
  return id;
}

}  // namespace

namespace core {

ProcessGroup Groups::start(const backend::Settings& settings) {
  Engine& engine = Engine::get();
  {
    const Engine::Lock lock = engine.lock();
    engine.announce_block("the other ranks");
  }
  engine.join(settings);
  Registry::get().job_name = settings.job;
  std::vector<int> ranks(settings.world_size);
  std::iota(ranks.begin(), ranks.end(), 0);
  return add(0, std::move(ranks));
}

std::string Groups::job_name() { return Registry::get().job_name; }

int Groups::free_id() { return Registry::get().free_id(); }

ProcessGroup Groups::add(int id, std::vector<int> ranks) {
  Engine& engine = Engine::get();
  const auto own = std::ranges::find(ranks, engine.job().control().rank());
  const int rank = own == ranks.end() ? -1 : static_cast<int>(own - ranks.begin());
  if (rank >= 0) engine.add_group(id, ranks);
  Registry::get().add(id, {std::move(ranks), rank});
  return ProcessGroup(id);
}

void Groups::check_ranks(const std::vector<int>& ranks) {
  const int world_size = ProcessGroup().size();
  const std::set<int> distinct(ranks.begin(), ranks.end());
  if (ranks.empty() || *distinct.begin() < 0 || *distinct.rbegin() >= world_size ||
      distinct.size() < ranks.size()) {
    fail(call_name(), "got ranks {}, but needs one or more different ranks from 0 to {}",
         to_string(ranks), world_size - 1);
  }
}

ProcessGroup Groups::agree_on(std::vector<int> ranks) {
  check_ranks(ranks);
  const int id = compare_with_all_ranks(ranks, ProcessGroup().size());
  return add(id, std::move(ranks));
}

}  // namespace core

namespace distributed {

int ProcessGroup::rank() const { return Registry::get().at(id_).rank; }

int ProcessGroup::size() const { return static_cast<int>(ranks().size()); }

const std::vector<int>& ProcessGroup::ranks() const { return Registry::get().at(id_).ranks; }

bool is_initialized() { return Registry::get().free_id() > 0; }

ProcessGroup init_process_group() {
  TARRY_CALL("init_process_group");
  if (is_initialized()) return {};
  const backend::Settings& settings = core::Engine::get().settings();
  // Otherwise each rank would train alone, and nothing would show it.
  if (settings.rank >= settings.world_size) {
    fail("settings", "RANK is {}, but WORLD_SIZE is not set", settings.rank);
  }
  return core::Groups::start(settings);
}

ProcessGroup new_group(std::vector<int> ranks) {
  TARRY_CALL("new_group");
  std::ranges::sort(ranks);
  return core::Groups::agree_on(std::move(ranks));
}

void abort(const std::string& reason) {
  if (is_initialized()) core::Engine::get().give_up("gave up: " + reason);
}

}  // namespace distributed
}  // namespace tarry
