#include <tarry/c10d/backend.h>
#include <tarry/error.h>

#include <algorithm>

#include "core/record/call.h"

namespace c10d {

bool Work::wait(std::chrono::milliseconds timeout) {
  TARRY_CALL("Work::wait");
  if (timeout.count() <= 0) timeout = std::max(timeout_, {});
  for (const auto& part : parts_) part.wait(timeout);
  return true;
}

void Work::synchronize() {
  TARRY_CALL("Work::synchronize");
  for (const auto& part : parts_) part.synchronize();
}

bool Work::isCompleted() {
  TARRY_CALL("Work::isCompleted");
  return std::ranges::all_of(parts_, &tarry::distributed::Work::isCompleted);
}

std::exception_ptr Work::exception() {
  TARRY_CALL("Work::exception");
  try {
    synchronize();
    return nullptr;
  } catch (const tarry::Error&) {
    return std::current_exception();
  }
}

}  // namespace c10d
