#include <tarry/dump.h>

#include "core/record/call.h"
#include "core/record/engine.h"

namespace tarry {
namespace {

backend::Dumper& dumper() {
  core::Engine& engine = core::Engine::get();
  const core::Engine::Lock lock = engine.lock();  // It refuses a forked child.
  return engine.runtime().dumper();
}

}  // namespace

void start_dump(const std::string& folder, bool profile) {
  TARRY_CALL("start_dump");
  dumper().start(folder, profile);
  core::Engine::handle_terminate();
}

void stop_dump() {
  TARRY_CALL("stop_dump");
  dumper().stop();
}

}  // namespace tarry
