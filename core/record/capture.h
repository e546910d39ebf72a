// Collects the flushes of one thread's tapes, for capture_plans().
#pragma once

#include <string_view>
#include <thread>

#include "backend/runtime/trace.h"

namespace tarry::core {

struct Flushes {
  struct Flush {
    std::string_view cause;  // A string literal.
    backend::Call call;
    std::shared_ptr<const backend::Trace> trace;
  };

  const std::thread::id thread = std::this_thread::get_id();
  std::vector<Flush> list;
};

}  // namespace tarry::core
