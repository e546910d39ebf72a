#include <functional>

#include "tests/backend/source_line/include/tarry/wrapper.h"

namespace tarry::backend {
namespace {

Caller own_helper() { return {outer_wrapper(), __LINE__}; }

}  // namespace

Caller call_through_public_header() { return {outer_wrapper(), __LINE__}; }

Caller call_through_standard_library() {
  // A lambda that stays a function, whose debug information lies within that of its parent.
  const auto lambda = []() __attribute__((noinline)) {
    return Caller{std::invoke(call_site), __LINE__};
  };
  return lambda();
}

Caller call_through_own_helper() { return own_helper(); }

}  // namespace tarry::backend
