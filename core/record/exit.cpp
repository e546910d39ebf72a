// How the engine ends: it finishes its work and leaves the job, or tells its peers why it cannot.
#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <utility>

#include <tarry/sync_guard.h>

#include "core/record/batch.h"
#include "core/record/engine.h"

namespace tarry::core {
namespace {

std::terminate_handler next_terminate_handler = nullptr;

// Set by an exit that is going well so far.
Engine* exiting = nullptr;

// ": " and the text of the exception that is being handled, if there is one.
std::string quote_current_exception() {
  try {
    if (const std::exception_ptr current = std::current_exception())
      std::rethrow_exception(current);
    return "";
  } catch (const std::exception& error) {
    return fmt::format(": {}", error.what());
  } catch (...) {
    return ": something that is not a std::exception";
  }
}

}  // namespace

// An error that nobody has seen must not end in success, and there is no caller left to throw to.
template <typename Step>
void Engine::run_at_exit(int status, Step step) {
  const SyncGuard exit_is_expected(SyncGuard::kAll);
  try {
    step();
    runtime_.dumper().write_exit();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tarry: at exit: %s\n", error.what());
    runtime_.dumper().write_failure(error.what());
    runtime_.dumper().write_exit();
    if (status != 0) return;
    std::fflush(nullptr);
    std::_Exit(EXIT_FAILURE);
  }
}

void Engine::give_up(const std::string& words) {
  job_->control().fail(fmt::format("[job] rank {} {}", job_->control().rank(), words));
  // The runtime knows of the job only once its first group has been made.
  if (const auto fault = runtime_.job_failure()) runtime_.progress().supersede(*fault);
}

void Engine::handle_terminate() {
  static std::once_flag once;
  std::call_once(once, [] { next_terminate_handler = std::set_terminate(at_terminate); });
}

// Otherwise the peers would know only that this rank had died.
void Engine::at_terminate() {
  Engine& self = get();
  if (!self.is_forked_) {
    const std::string error = quote_current_exception();
    const std::string words = error.empty() ? "called std::terminate" : "threw" + error;
    if (self.job_) self.give_up(words);
    self.runtime_.dumper().write_failure("the program " + words);
  }
  if (next_terminate_handler != nullptr) next_terminate_handler();
  std::abort();  // A handler must not return.
}

void Engine::finish_work() {
  close_batch();
  {
    const Lock held = lock();
    for (Tape& each : tapes_) flush(each, "exit");
  }
  runtime_.synchronize();
}

void Engine::leave_job() {
  if (!job_) return;
  job_->control().leave();
  if (runtime_.job_failure()) runtime_.progress().report_unseen_faults();
}

void Engine::at_exit(int status, void* engine) {
  Engine& self = *static_cast<Engine*>(engine);
  if (self.is_forked_) return;
  if (status == 0) exiting = &self;
  self.run_at_exit(status, [&] {
    // A rank that has given up must not wait for its peers, nor be told of its own failure.
    if (status != 0 && self.job_) {
      self.give_up(fmt::format("exited with status {}{}", status, quote_current_exception()));
    }
    self.finish_work();
  });
}

// CUDA's own exit handlers end its use, and NCCL must be shut down on all ranks together. So with a
// GPU, this rank's part in the job ends here and not at unloading.
void Engine::before_cuda_exits(int status, void* engine) {
  static bool has_run = false;
  Engine& self = *static_cast<Engine*>(engine);
  if (self.is_forked_ || !self.gpu_ || std::exchange(has_run, true)) return;
  at_exit(status, engine);
  self.run_at_exit(status, [&] {
    if (status == 0) self.leave_job();
    self.gpu_->shut_down(self.runtime_.job_failure() != nullptr);
  });
}

// The program's static objects may issue collectives as they are destroyed, and are gone only now.
void Engine::at_unload() {
  if (exiting == nullptr || exiting->is_forked_) return;
  exiting->run_at_exit(0, [] {
    exiting->finish_work();
    exiting->leave_job();
  });
}

}  // namespace tarry::core
