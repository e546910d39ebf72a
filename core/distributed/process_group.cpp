#include <tarry/distributed/collectives.h>
#include <tarry/factories.h>

#include <algorithm>
#include <deque>
#include <numeric>

#include "core/record/call.h"
#include "core/record/engine.h"
#include "ir/fail.h"

namespace tarry::distributed {
namespace {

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

  int size() const {
    const std::lock_guard lock(mutex_);
    return static_cast<int>(groups_.size());
  }

  const Group& at(int id) const {
    const std::lock_guard lock(mutex_);
    if (groups_.empty()) fail(core::call_name(), "call init_process_group() first");
    return groups_[id];
  }

  int add(std::vector<int> ranks) {
    core::Engine& engine = core::Engine::get();
    const auto own = std::find(ranks.begin(), ranks.end(), engine.settings().rank);
    const int rank = own == ranks.end() ? -1 : static_cast<int>(own - ranks.begin());
    const int id = size();
    if (rank >= 0) engine.add_group(id, ranks);
    const std::lock_guard lock(mutex_);
    groups_.push_back({std::move(ranks), rank});
    return id;
  }

 private:
  mutable std::mutex mutex_;
  std::deque<Group> groups_;
};

std::string to_string(const std::vector<int>& ranks) {
  return ir::to_string(std::vector<int64_t>(ranks.begin(), ranks.end()));
}

// Otherwise the members would wait for ranks that do not know that they are members.
void expect_same_on_all_ranks(const std::vector<int>& ranks, int world_size) {
  std::vector<uint8_t> is_member(world_size);
  for (const int rank : ranks) is_member[rank] = 1;
  const Tensor lists = all_gather(from_blob(is_member.data(), {1, world_size}, kUInt8));
  const auto members_on = [&](int rank) {
    const std::vector<uint8_t> flags = lists[rank].to_vector<uint8_t>();
    std::vector<int> members;
    for (int member = 0; member < world_size; ++member) {
      if (flags[member] != 0) members.push_back(member);
    }
    return members;
  };
  const std::vector<int> first = members_on(0);
  for (int rank = 1; rank < world_size; ++rank) {
    if (members_on(rank) == first) continue;
    fail(core::call_name(), "rank 0 asked for ranks {}, but rank {} for {}", to_string(first), rank,
         to_string(members_on(rank)));
  }
}

}  // namespace

int ProcessGroup::rank() const { return Registry::get().at(id_).rank; }

int ProcessGroup::size() const { return static_cast<int>(ranks().size()); }

const std::vector<int>& ProcessGroup::ranks() const { return Registry::get().at(id_).ranks; }

bool is_initialized() { return Registry::get().size() > 0; }

ProcessGroup init_process_group() {
  TARRY_CALL("init_process_group");
  if (!is_initialized()) {
    core::Engine& engine = core::Engine::get();
    {
      const core::Engine::Lock lock = engine.lock();
      engine.announce_block("the other ranks");
    }
    std::vector<int> ranks(engine.settings().world_size);
    std::iota(ranks.begin(), ranks.end(), 0);
    Registry::get().add(std::move(ranks));
  }
  return {};
}

ProcessGroup new_group(std::vector<int> ranks) {
  TARRY_CALL("new_group");
  const int world_size = ProcessGroup().size();
  std::sort(ranks.begin(), ranks.end());
  if (ranks.empty() || ranks.front() < 0 || ranks.back() >= world_size ||
      std::adjacent_find(ranks.begin(), ranks.end()) != ranks.end()) {
    fail(core::call_name(), "got ranks {}, but needs one or more different ranks from 0 to {}",
         to_string(ranks), world_size - 1);
  }
  expect_same_on_all_ranks(ranks, world_size);
  return ProcessGroup(Registry::get().add(std::move(ranks)));
}

void abort(const std::string& reason) {
  if (is_initialized()) core::Engine::get().give_up("gave up: " + reason);
}

}  // namespace tarry::distributed
