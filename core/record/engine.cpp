#include "core/record/engine.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "backend/cpu/cpu_device.h"
#include "backend/runtime/log.h"
#include "backend/transport/host_communicator.h"
#include "core/record/batch.h"
#include "core/record/call.h"

namespace tarry::core {
namespace {

using backend::LogLevel;

[[gnu::tls_model("initial-exec")]] thread_local Tape* own_tape = nullptr;

ir::CompileOptions compile_options(const backend::Settings& settings) {
  return {.optimize = !settings.eager,
          .verify = settings.verify,
          .overlap_bytes = settings.overlap_bytes};
}

// Set by an exit that is going well so far.
Engine* exiting = nullptr;

// An error that nobody has seen must not end in success, and there is no caller left to throw to.
template <typename Step>
void run_at_exit(int status, Step step) {
  try {
    step();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tarry: at exit: %s\n", error.what());
    if (status != 0) return;
    std::fflush(nullptr);
    std::_Exit(EXIT_FAILURE);
  }
}

}  // namespace

// Flushes a thread's tape when the thread ends, since other threads may hold its values.
struct Engine::TapeOwner {
  ~TapeOwner() {
    Engine& engine = Engine::get();
    if (getpid() != engine.process_) return;
    try {
      close_own_batch();
      const Lock lock = engine.lock();
      engine.flush(*own_tape, "the end of a thread");
      engine.tapes_.remove_if([](const Tape& tape) { return &tape == own_tape; });
      own_tape = nullptr;
    } catch (const std::exception& error) {
      backend::write_log(LogLevel::kError, error.what());
    }
  }
};

Engine::Engine()
    : settings_(backend::Settings::from_environment()),
      process_(getpid()),
      runtime_(backend::cpu::make_device(settings_.threads), compile_options(settings_)) {
  backend::set_log_level(settings_.log_level);
  on_exit(at_exit, this);
}

Engine& Engine::get() {
  static auto* const engine = new Engine;
  return *engine;
}

Tape& Engine::tape() {
  if (own_tape == nullptr) {
    own_tape = &tapes_.emplace_back();
    thread_local const TapeOwner owner;
  }
  return *own_tape;
}

void Engine::flush(Tape& tape, std::string_view cause, const Cell* read, bool will_block) {
  if (tape.empty()) return;
  backend::log(LogLevel::kInfo, [&] {
    std::string text = fmt::format("flush of {} nodes for {}", tape.size(), cause);
    if (current_call.name == nullptr) return text;
    return fmt::format("{}, in {} at {}", text, current_call.name,
                       backend::source_line(current_call.site));
  });
  const auto nodes = static_cast<int64_t>(tape.size());
  tape.flush(runtime_, read, will_block);
  counted_.ops += nodes;
  ++counted_.flushes;
}

void Engine::flush_collectives_of_other_threads() {
  for (Tape& each : tapes_) {
    if (&each != own_tape && each.holds_collective()) flush(each, "a collective on another thread");
  }
}

void Engine::flush_own(std::string_view cause) {
  Lock held = lock();
  if (tape().empty()) return;
  held.unlock();
  runtime_.throttle();
  held.lock();
  flush(tape(), cause);
}

void Engine::synchronize() {
  Lock held = lock();
  flush(tape(), "a wait for all work", nullptr, true);
  ++counted_.host_blocks;
  held.unlock();
  runtime_.synchronize();
}

void Engine::finish_recording(Lock held) {
  const bool is_full = tape().is_full();
  held.unlock();
  if (settings_.eager) {
    synchronize();
  } else if (is_full) {
    flush_own("a full tape");
  }
}

Stats Engine::stats() {
  const Lock held = lock();
  const backend::Counters& counters = runtime_.counters();
  Stats stats = counted_;
  for (const Tape& each : tapes_) stats.ops += static_cast<int64_t>(each.size());
  stats.plans_compiled = counters.plans_compiled;
  stats.kernels = counters.kernels;
  stats.launches = counters.launches;
  stats.waits = counters.waits;
  stats.rounds = counters.rounds;
  stats.peak_bytes = runtime_.peak_bytes();
  return stats;
}

backend::Job& Engine::job() {
  std::call_once(joined_, [&] {
    job_ = backend::join_job(settings_);
    const Lock held = lock();
    runtime_.join(job_->control(), job_->link());
  });
  return *job_;
}

void Engine::add_group(int id, const std::vector<int>& ranks) {
  auto communicator = backend::make_host_communicator(job().connect(id, ranks));
  const Lock held = lock();
  runtime_.add_group(id, ranks, std::move(communicator));
}

void Engine::finish_work() {
  close_batch();
  {
    const Lock held = lock();
    for (Tape& each : tapes_) flush(each, "exit");
  }
  runtime_.synchronize();
}

void Engine::at_exit(int status, void* engine) {
  Engine& self = *static_cast<Engine*>(engine);
  if (getpid() != self.process_) return;
  if (status == 0) exiting = &self;
  run_at_exit(status, [&] {
    // A rank that has given up must not wait for its peers, nor be told of its own failure.
    if (status != 0 && self.job_) {
      self.job_->control().fail(
          fmt::format("[job] rank {} exited with status {}", self.settings_.rank, status));
      self.runtime_.progress().supersede(*self.runtime_.job_failure());
    }
    self.finish_work();
  });
}

// The program's static objects may issue collectives as they are destroyed, and are gone only now.
void Engine::at_unload() {
  if (exiting == nullptr) return;
  run_at_exit(0, [] {
    exiting->finish_work();
    if (!exiting->job_) return;
    exiting->job_->control().leave();
    if (exiting->runtime_.job_failure()) exiting->runtime_.progress().report_unseen_faults();
  });
}

}  // namespace tarry::core
