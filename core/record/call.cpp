#include "core/record/call.h"

namespace tarry::core {

constinit thread_local Call current_call;
constinit thread_local const char* current_module = nullptr;

}  // namespace tarry::core
