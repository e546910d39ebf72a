#include "tests/backend/source_line/callers.h"

namespace tarry::backend {

CallSite call_site() { return __builtin_return_address(0); }

Caller call_without_lines() { return {call_site(), __LINE__}; }

}  // namespace tarry::backend
