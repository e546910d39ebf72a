// When each part of one run of a plan happened, or would. Times are seconds from its start.
#pragma once

#include <vector>

#include "ir/graph.h"

namespace tarry::ir {

struct Span {
  double begin = 0;
  double end = 0;

  double seconds() const { return end - begin; }
};

struct Timeline {
  struct Launch {
    NodeId point = kNone;  // The slot or early marker at which it was queued.
    std::vector<int32_t> slots;
    Span span = {};  // On its comm stream.
  };

  std::vector<Span> steps;  // On the compute stream.
  std::vector<Launch> launches;
  double idle_before = 0;  // Since the device finished its previous plan.

  double compute_end() const { return steps.empty() ? 0 : steps.back().end; }
  double end() const {
    double latest = compute_end();
    for (const Launch& launch : launches) latest = std::max(latest, launch.span.end);
    return latest;
  }
};

}  // namespace tarry::ir
