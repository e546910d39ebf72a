// What became of one run of a plan, for whoever asked to know. It is complete once the run is.
#pragma once

#include "backend/runtime/executable.h"
#include "backend/source_line.h"

namespace tarry::backend {

struct Trace {
  // As the ranks agreed, which may not be as this rank proposed.
  struct Launch {
    ir::NodeId point = ir::kNone;  // The slot or early marker at which it was launched.
    std::vector<int32_t> slots;
  };

  std::shared_ptr<const Executable> executable;
  std::vector<Call> calls;  // By origin.
  std::vector<Launch> launches;
};

}  // namespace tarry::backend
