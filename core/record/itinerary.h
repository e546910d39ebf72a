// Keeps track of this rank's collectives, so that it can tell a waiting peer where it is.
#pragma once

#include <map>

#include "backend/runtime/progress.h"
#include "backend/source_line.h"
#include "backend/transport/control_plane.h"

namespace tarry::core {

// Any thread may call it.
class Itinerary final : public backend::Witness {
 public:
  explicit Itinerary(const backend::Progress& progress) : progress_(progress) {}

  void add_group(int id, std::vector<int> ranks);
  void opened_batch(backend::Call call, int group);
  void recorded(backend::Call call, int group, bool is_exchange, backend::OutcomePtr outcome);
  // All that has been recorded has been submitted.
  void flushed();

  std::string whereabouts() override;
  std::string last_met(int peer) override;

 private:
  struct Stop {
    backend::Call call;
    int group = 0;
    int64_t number = -1;  // Among the group's collectives. A batch of sends has none.
    int64_t turn = -1;    // Among all of this rank's.
    backend::OutcomePtr outcome = nullptr;
  };
  struct Group {
    std::vector<int> ranks;
    int64_t count = 0;
    Stop last_finished = {};
  };

  static std::string describe(const Stop& stop);
  // These need the lock.
  void drop_finished();
  std::vector<Stop> heads_of_queues() const;

  const backend::Progress& progress_;
  std::mutex mutex_;
  std::map<int, Group> groups_;
  Stop open_batch_;
  std::vector<Stop> unflushed_;
  std::vector<Stop> under_way_;
  Stop last_finished_;
  int64_t count_ = 0;
};

}  // namespace tarry::core
