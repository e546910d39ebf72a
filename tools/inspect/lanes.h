// The comm streams of a plan: one for each group's collectives, and one for its sends.
#pragma once

#include <fmt/core.h>

#include <map>

#include "ir/ops/ops.h"
#include "ir/plan.h"
#include "ir/timeline.h"

namespace tarry::inspect {

class Lanes {
 public:
  explicit Lanes(const ir::Plan& plan) : plan_(plan) {
    for (int32_t slot = 0; slot < std::ssize(plan.slots.slots); ++slot) numbers_[key_of(slot)];
    for (auto& [key, number] : numbers_) {
      number = names.size();
      names.push_back(fmt::format("{} {}", key.second ? "sends" : "group", key.first));
    }
  }

  size_t of(const ir::Timeline::Launch& launch) const {
    return numbers_.at(key_of(launch.slots[0]));
  }

  std::vector<std::string> names;

 private:
  std::pair<int, bool> key_of(int32_t slot) const {
    const ir::Node& start = plan_.start_of(slot);
    return {ir::class_of(plan_.graph, start).group, start.is(ir::ops::exchange)};
  }

  const ir::Plan& plan_;
  std::map<std::pair<int, bool>, size_t> numbers_;
};

}  // namespace tarry::inspect
