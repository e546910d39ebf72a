#include "backend/user_op.h"

#include "ir/ops/ops.h"

namespace tarry::backend {
namespace {

[[gnu::tls_model("initial-exec")]] constinit thread_local bool is_in_kernel = false;

void run(const KernelFunction& kernel, const KernelCall& call) {
  struct Inside {
    Inside() { is_in_kernel = true; }
    ~Inside() { is_in_kernel = false; }
  };
  const Inside inside;
  try {
    kernel(call);
  } catch (const std::exception&) {
    throw;
  } catch (...) {
    throw Error("it threw something that is not a std::exception");
  }
}

}  // namespace

UserOp::UserOp(std::string_view name, KernelFunction cpu, KernelFunction cuda)
    : OpDef(ir::user_defined_op(name)), cpu_(std::move(cpu)), cuda_(std::move(cuda)) {}

bool UserOp::is_running() { return is_in_kernel; }

void UserOp::run_on_cpu(const KernelCall& call, BadIndex& failure) const {
  try {
    run(cpu_, call);
  } catch (const std::exception& error) {
    const std::lock_guard lock(mutex_);
    failure = {.found = true, .index = next_ticket_++};
    errors_[failure.index] = error.what();
  }
}

std::string UserOp::take_error(int64_t ticket) const {
  const std::lock_guard lock(mutex_);
  auto entry = errors_.extract(ticket);
  return entry ? std::move(entry.mapped()) : "";
}

void UserOp::launch_on_gpu(const KernelCall& call) const { run(cuda_, call); }

}  // namespace tarry::backend
