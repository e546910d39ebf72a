#include "core/record/sync_guard.h"

#include <tarry/sync_guard.h>

#include <utility>

#include "core/record/call.h"
#include "ir/fail.h"

namespace tarry {
namespace {

thread_local SyncGuard::Allow allowed = SyncGuard::kAll;
thread_local backend::CallSite guard_site = nullptr;

[[noreturn]] void refuse(std::string_view action, std::string_view cause) {
  fail(core::call_name(), "the call at {} would {} for {}, which the SyncGuard at {} forbids",
       backend::source_line(core::current_call.site), action, cause,
       backend::source_line(guard_site));
}

}  // namespace

SyncGuard::SyncGuard(Allow allow)
    : outer_allow_(std::exchange(allowed, allow)),
      outer_site_(std::exchange(guard_site, __builtin_return_address(0))) {}

SyncGuard::~SyncGuard() {
  allowed = outer_allow_;
  guard_site = outer_site_;
}

void core::check_may_flush(std::string_view cause) {
  if (allowed == SyncGuard::kNothing) refuse("flush", cause);
}

void core::check_may_block(std::string_view cause) {
  if (allowed != SyncGuard::kAll) refuse("block", cause);
}

}  // namespace tarry
