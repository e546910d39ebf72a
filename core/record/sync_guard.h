// Every flush and every block is announced here first, so that a SyncGuard can refuse it.
#pragma once

#include <string_view>

namespace tarry::core {

// These throw if this thread's guard forbids it. `cause` is such as "a read".
void check_may_flush(std::string_view cause);
void check_may_block(std::string_view cause);

}  // namespace tarry::core
