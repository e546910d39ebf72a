#include <tarry/distributed/work.h>

#include "core/distributed/member.h"
#include "ir/fail.h"

namespace tarry::distributed {
namespace {

core::Ticket& ticket_of(const core::WorkImpl& work) {
  return work.batch ? core::ticket_of(*work.batch) : *work.ticket;
}

void deliver(const core::WorkImpl& work) {
  if (work.batch) core::deliver(*work.batch);
}

}  // namespace

bool Work::wait() const {
  TARRY_CALL("Work::wait");
  core::Ticket& ticket = ticket_of(*impl_);
  deliver(*impl_);
  return !impl_->is_barrier || core::await(ticket);
}

bool Work::wait(std::chrono::milliseconds timeout) const {
  TARRY_CALL("Work::wait");
  if (timeout.count() != 0 && !core::await(ticket_of(*impl_), timeout)) {
    fail(core::call_name(), "the collective did not finish within {} ms", timeout.count());
  }
  return wait();
}

void Work::synchronize() const {
  TARRY_CALL("Work::synchronize");
  core::await(ticket_of(*impl_));
  deliver(*impl_);
}

bool Work::isCompleted() const {
  TARRY_CALL("Work::isCompleted");
  if (!core::is_finished(ticket_of(*impl_))) return false;
  deliver(*impl_);
  return true;
}

}  // namespace tarry::distributed
