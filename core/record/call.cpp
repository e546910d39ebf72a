#include "core/record/call.h"

namespace tarry::core {

constinit thread_local Call current_call;

}  // namespace tarry::core
