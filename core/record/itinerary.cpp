#include "core/record/itinerary.h"

#include <fmt/core.h>

#include <algorithm>

namespace tarry::core {
namespace {

constexpr size_t kMaxNamed = 3;

}  // namespace

void Itinerary::add_group(int id, std::vector<int> ranks) {
  const std::lock_guard lock(mutex_);
  groups_[id].ranks = std::move(ranks);
}

void Itinerary::opened_batch(backend::Call call, int group) {
  const std::lock_guard lock(mutex_);
  open_batch_ = {.call = call, .group = group, .turn = count_};
}

void Itinerary::recorded(backend::Call call, int group, bool is_exchange,
                         backend::OutcomePtr outcome) {
  const std::lock_guard lock(mutex_);
  open_batch_ = {};  // It is this one, or was recorded before it.
  const int64_t number = is_exchange ? -1 : groups_[group].count++;
  unflushed_.push_back({call, group, number, count_++, std::move(outcome)});
}

void Itinerary::flushed() {
  const std::lock_guard lock(mutex_);
  drop_finished();
  std::ranges::move(unflushed_, std::back_inserter(under_way_));
  unflushed_.clear();
}

void Itinerary::drop_finished() {
  std::erase_if(under_way_, [&](const Stop& stop) {
    if (!progress_.is_ready(*stop.outcome)) return false;
    if (stop.turn > last_finished_.turn) last_finished_ = stop;
    Stop& in_group = groups_[stop.group].last_finished;
    if (stop.number > in_group.number) in_group = stop;
    return true;
  });
}

// Each group has a queue for its sends and receives, and one for the rest.
std::vector<Itinerary::Stop> Itinerary::heads_of_queues() const {
  std::vector<Stop> heads;
  for (const Stop& stop : under_way_) {
    const auto is_ahead = [&](const Stop& head) {
      return head.group == stop.group && (head.number < 0) == (stop.number < 0);
    };
    if (heads.size() < kMaxNamed && std::ranges::none_of(heads, is_ahead)) heads.push_back(stop);
  }
  return heads;
}

// Source lines are slow to find, so that is done without the lock.
std::string Itinerary::whereabouts() {
  std::unique_lock lock(mutex_);
  drop_finished();
  const std::vector<Stop> heads = heads_of_queues();
  const Stop finished = last_finished_;
  const Stop unflushed = unflushed_.empty() ? open_batch_ : unflushed_.front();
  lock.unlock();

  std::string text;
  for (const Stop& head : heads) text += (text.empty() ? "in " : " and ") + describe(head);
  if (heads.empty()) {
    text = finished.turn < 0 ? "has reached no collective" : "last reached " + describe(finished);
  }
  if (unflushed.turn >= 0) text += "; has recorded but not flushed " + describe(unflushed);
  return text;
}

std::string Itinerary::last_met(int peer) {
  std::unique_lock lock(mutex_);
  drop_finished();
  Stop latest;
  for (const auto& [id, group] : groups_) {
    const bool is_shared = std::ranges::count(group.ranks, peer) > 0;
    if (is_shared && group.last_finished.turn > latest.turn) latest = group.last_finished;
  }
  lock.unlock();
  return latest.turn < 0 ? "" : describe(latest);
}

std::string Itinerary::describe(const Stop& stop) {
  const std::string number = stop.number < 0 ? "" : fmt::format("collective {} of ", stop.number);
  return fmt::format("{} at {} ({}group {})",
                     stop.call.name != nullptr ? stop.call.name : "a collective",
                     backend::source_line(stop.call.site), number, stop.group);
}

}  // namespace tarry::core
