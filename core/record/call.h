// Remembers where the user's code called into Tarry.
//
//   Tensor relu(const Tensor& x) {
//     TARRY_CALL("relu");
//     ...
#pragma once

#include <string_view>

#include "backend/source_line.h"

namespace tarry::core {

using backend::Call;

// The outermost public call on this thread; empty outside any.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local Call current_call;

// The path of the innermost module whose forward() this thread is in, if any.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local const char* current_module;

// Makes `call` the current one, unless a public call is already under way.
class CallScope {
 public:
  explicit CallScope(Call call) : outermost_(current_call.name == nullptr) {
    if (outermost_) current_call = {call.name, call.site, current_module};
  }
  ~CallScope() {
    if (outermost_) current_call = {};
  }
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;

 private:
  bool outermost_;
};

// Makes `call` the current one regardless: a gradient's nodes take their forward op's call, and
// the user's own callbacks start from an empty one.
class CallOverride {
 public:
  explicit CallOverride(Call call) : previous_(current_call) { current_call = call; }
  ~CallOverride() { current_call = previous_; }
  CallOverride(const CallOverride&) = delete;
  CallOverride& operator=(const CallOverride&) = delete;

 private:
  Call previous_;
};

// The name that an error should carry: the user's call, and not an op that it is composed from.
inline std::string_view call_name() {
  return current_call.name != nullptr ? current_call.name : "tarry";
}

}  // namespace tarry::core

// The first statement of a public function, which must not be inlined into the user's code.
#define TARRY_CALL(name) \
  const ::tarry::core::CallScope call_scope({name, __builtin_return_address(0)})
