#include "backend/transport/roster.h"

#include <tarry/error.h>

#include "backend/transport/gloo/network.h"
#include "backend/transport/wording.h"

namespace tarry::backend {
namespace {

// About the processor time that a sleep costs. Any longer, and a waiter would be taking the
// core from compute, or from the very rank that it waits for.
constexpr auto kSpinTime = std::chrono::microseconds(5);
// How long a sleeper takes to get going. Whoever woke it stays up for that long, or else the two
// would take turns to sleep through every step that follows.
constexpr auto kWakeTime = std::chrono::microseconds(60);
// A connection that closes does not say why. The mesh will, unless only this connection broke.
constexpr auto kTimeToExplain = std::chrono::seconds(2);

int find_own_rank(const Mesh& mesh, int number, const std::vector<int>& ranks) {
  std::vector<bool> seen(mesh.size());
  for (const int rank : ranks) {
    if (rank < 0 || rank >= mesh.size() || seen[rank]) {
      fail("connect", "group {} lists {}, but needs distinct ranks below {}", number,
           name_ranks(ranks), mesh.size());
    }
    seen[rank] = true;
  }
  if (!seen[mesh.rank()]) fail("connect", "rank {} is not in group {}", mesh.rank(), number);
  return static_cast<int>(std::find(ranks.begin(), ranks.end(), mesh.rank()) - ranks.begin());
}

}  // namespace

Roster::Roster(Mesh& mesh, int number, std::vector<int> world_ranks, gloo::Network* network)
    : mesh_(mesh),
      network_(network),
      number_(number),
      world_ranks_(std::move(world_ranks)),
      rank_(find_own_rank(mesh, number, world_ranks_)) {}

bool Roster::is_remote(int rank) const {
  return network_ != nullptr && network_->reaches(world_rank(rank));
}

std::string Roster::description() const { return name_ranks(world_ranks_); }

void Roster::confirm(const std::optional<std::string>& description) const {
  const int creator = world_rank(0);
  if (!description) {
    fail("connect", "rank {} left the job without creating group {}", creator, number_);
  }
  if (*description != this->description()) {
    fail("connect", "group {} has {} on rank {}, but {} on rank {}", number_, *description, creator,
         this->description(), mesh_.rank());
  }
}

void Roster::ring(Doorbell& bell) const {
  if (bell.ring()) allow_for_waking();
}

bool Roster::spin_until(const std::function<bool()>& is_ready) const {
  const Clock::time_point end =
      std::max(Clock::now() + kSpinTime, last_woke_a_peer_.load() + kWakeTime);
  while (Clock::now() < end) {
    if (is_ready()) return true;
  }
  return false;
}

// A farewell on the mesh can overtake a payload on the network, but the end of the stream cannot.
bool Roster::has_gone(int rank) const {
  const int peer = world_rank(rank);
  return is_remote(rank) ? network_->is_closed(peer) : mesh_.has_left(peer);
}

void Roster::wait(std::string_view op, Doorbell& bell, const std::function<bool()>& is_ready,
                  const std::function<bool(int)>& is_awaited, Clock::duration slack) const {
  if (is_ready() || spin_until(is_ready)) return;
  Clock::time_point deadline = Clock::now() + mesh_.timeout() + slack;
  while (true) {
    const uint32_t ticket = bell.listen();
    // Bad news is read before the data and acted on after it, so that a peer which did its part
    // and then went does not spoil the call.
    const std::optional<std::string> failure = mesh_.failure();
    if (failure && network_ != nullptr) network_->catch_up();
    const std::vector<int> gone =
        world_ranks_where([&](int member) { return has_gone(member) && is_awaited(member); });
    const Clock::time_point now = Clock::now();
    const std::vector<int> late =
        now < deadline ? std::vector<int>() : world_ranks_where(is_awaited);
    if (is_ready()) return;

    if (failure) throw Error(*failure);
    std::vector<int> departed = gone;
    std::erase_if(departed, [&](int peer) { return !mesh_.has_left(peer); });
    if (!departed.empty()) {
      fail(op, "{} left the job without making the call that rank {} is in", name_ranks(departed),
           mesh_.rank());
    }
    if (now >= deadline && !gone.empty()) {
      fail(op, "rank {} lost its connection to {}{}", mesh_.rank(), name_ranks(gone),
           mesh_.roll_call(gone));
    }
    if (now >= deadline) {
      fail(op, "{}{}", timed_out(mesh_.rank(), mesh_.timeout(), late), mesh_.roll_call());
    }
    if (!gone.empty()) deadline = std::min(deadline, now + kTimeToExplain);
    bell.sleep(ticket, deadline - now);
  }
}

std::vector<int> Roster::world_ranks_where(const std::function<bool(int)>& holds) const {
  std::vector<int> ranks;
  for (int member = 0; member < size(); ++member) {
    if (holds(member)) ranks.push_back(world_rank(member));
  }
  return ranks;
}

}  // namespace tarry::backend
