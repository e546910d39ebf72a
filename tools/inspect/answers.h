// What `tarry explain` can say on each topic. The reasons are those that were recorded as the
// program ran.
#pragma once

#include "tools/inspect/flushed.h"

namespace tarry::inspect {

struct Answer {
  int32_t plan;
  Call subject;
  std::string fact;
  struct Because {
    std::string text;
    std::optional<Call> cause = {};
  };
  std::vector<Because> reasons = {};
  std::vector<Call> related = {};  // Other calls that it is about, such as a bucket's members.
  double weight = 0;               // The heaviest matter most.
};

using Answers = std::vector<Answer>;

// These cover the rank's whole dump,
Answers why_it_flushed(const Rank& rank);
Answers why_it_compiled(const Rank& rank);
// and these one plan.
Answers why_buckets_end(const Flushed& flushed);
Answers why_it_waits(const Flushed& flushed);
Answers why_data_moves(const Flushed& flushed);
Answers why_kernels_end(const Flushed& flushed);

// "all_reduce of 12 tensors, 1.50 MiB, on group 0"
std::string bucket_text(const ir::Plan& plan, const std::vector<int32_t>& slots);

}  // namespace tarry::inspect
