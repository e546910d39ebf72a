#include <tarry/execution.h>

#include "core/record/batch.h"
#include "core/record/call.h"
#include "core/record/engine.h"

namespace tarry {

void flush() {
  TARRY_CALL("flush");
  core::close_own_batch();
  core::Engine::get().flush_own("a request");
}

void synchronize() {
  TARRY_CALL("synchronize");
  core::close_own_batch();
  core::Engine::get().synchronize();
}

Stats stats() { return core::Engine::get().stats(); }

}  // namespace tarry
