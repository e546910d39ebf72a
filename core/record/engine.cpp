#include "core/record/engine.h"

#include <fmt/core.h>
#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include <tarry/sync_guard.h>

#include "backend/cpu/cpu_device.h"
#include "backend/runtime/log.h"
#include "backend/transport/host_communicator.h"
#include "core/record/batch.h"
#include "core/record/call.h"
#include "core/record/sync_guard.h"
#include "ir/fail.h"

namespace tarry::core {
namespace {

using backend::LogLevel;

// By DeviceType, each made on first use.
[[gnu::tls_model("initial-exec")]] thread_local std::array<Tape*, 2> own_tapes = {};

}  // namespace

// Flushes a thread's tapes when the thread ends, since other threads may hold its values.
struct Engine::TapeOwner {
  ~TapeOwner() {
    Engine& engine = Engine::get();
    if (engine.is_forked_) return;
    const SyncGuard end_is_expected(SyncGuard::kAll);
    try {
      close_own_batch();
      const Lock lock = engine.lock();
      engine.flush_own_now("the end of a thread");
      for (Tape*& own : own_tapes) {
        engine.tapes_.remove_if([&](const Tape& tape) { return &tape == own; });
        own = nullptr;
      }
    } catch (const std::exception& error) {
      backend::write_log(LogLevel::kError, error.what());
    }
  }
};

Engine::Engine() : settings_(backend::Settings::from_environment()) {
  lanes_[0] = &runtime_.add_lane(backend::cpu::make_device(settings_.threads), compile_options());
  backend::set_log_level(settings_.log_level);
  runtime_.dumper().set_place(settings_.job, settings_.rank, settings_.world_size);
  if (!settings_.dump_folder.empty()) {
    runtime_.dumper().start(settings_.dump_folder, settings_.profile);
    handle_terminate();
  }
  on_exit(at_exit, this);
  pthread_atfork(nullptr, nullptr, [] { get().is_forked_ = true; });
}

void Engine::refuse_child() {
  fail(call_name(),
       "this process was forked from one that had used Tarry, and lacks its threads; fork before "
       "the first call, or use a thread");
}

Engine& Engine::get() {
  static auto* const engine = new Engine;
  return *engine;
}

ir::CompileOptions Engine::compile_options() const {
  return {.optimize = !settings_.eager,
          .verify = settings_.verify,
          .overlap_bytes = settings_.overlap_bytes,
          .forced_bucket_bytes = settings_.bucket_bytes,
          .skipped = settings_.skipped_passes};
}

Tape& Engine::tape(DeviceType device) {
  Tape*& own = own_tapes[static_cast<size_t>(device)];
  if (own == nullptr) {
    own = &tapes_.emplace_back(lane(device));
    thread_local const TapeOwner owner;
  }
  return *own;
}

void Engine::flush(Tape& tape, std::string_view cause, const Cell* read, bool will_block) {
  if (tape.empty()) return;
  check_may_flush(cause);
  backend::log(LogLevel::kInfo, [&] {
    std::string text = fmt::format("flush of {} nodes for {}", tape.size(), cause);
    if (current_call.name == nullptr) return text;
    return fmt::format("{}, in {} at {}", text, current_call.name,
                       backend::source_line(current_call.site));
  });
  const auto nodes = static_cast<int64_t>(tape.size());
  const auto is_captured = [&](const Flushes* each) { return each->thread == tape.owner(); };
  const auto trace =
      std::ranges::any_of(captures_, is_captured) ? std::make_shared<backend::Trace>() : nullptr;
  if (tape.holds_collective()) itinerary_->flushed();
  tape.flush(runtime_, read, will_block, {.trace = trace, .cause = cause, .call = current_call});
  for (Flushes* each : captures_) {
    if (is_captured(each)) each->list.push_back({cause, current_call, trace});
  }
  handover_.tape_flushed();
  counted_.ops += nodes;
  ++counted_.flushes;
}

void Engine::flush_own_now(std::string_view cause, bool will_block) {
  for (Tape* own : own_tapes) {
    if (own != nullptr) flush(*own, cause, nullptr, will_block);
  }
}

void Engine::flush_collectives_elsewhere(const Tape& tape) {
  for (Tape& each : tapes_) {
    if (&each == &tape || !each.holds_collective()) continue;
    flush(each, "a collective on another thread or device");
  }
}

void Engine::await_owner(Lock& held, const Cell& cell) {
  check_may_flush("a use on another thread");
  handover_.await_flush(held, cell);
}

void Engine::announce_block(std::string_view cause) {
  check_may_block(cause);
  ++counted_.host_blocks;
}

void Engine::flush_own(std::string_view cause) {
  Lock held = lock();
  const auto is_empty = [](const Tape* own) { return own == nullptr || own->empty(); };
  if (std::all_of(own_tapes.begin(), own_tapes.end(), is_empty)) return;
  check_may_flush(cause);
  held.unlock();
  const Handover::Busy busy(handover_);
  runtime_.throttle();
  held.lock();
  flush_own_now(cause);
}

void Engine::synchronize(std::string_view cause) {
  Lock held = lock();
  const auto help = runtime_.offer_help();
  flush_own_now(cause, true);
  announce_block("all work to finish");
  held.unlock();
  const Handover::Busy busy(handover_);
  help.run();
  runtime_.synchronize();
}

void Engine::finish_recording(const Tape& tape, Lock held) {
  const bool is_full = tape.is_full();
  held.unlock();
  if (settings_.eager) {
    const SyncGuard not_the_programs_doing(SyncGuard::kAll);
    synchronize("TARRY_EAGER");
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
  stats.early_launches = counters.early_launches;
  stats.waits = counters.waits;
  stats.rounds = counters.rounds;
  stats.bytes_sent = counters.bytes_sent;
  stats.bytes_received = counters.bytes_received;
  stats.peak_bytes = runtime_.peak_bytes();
  return stats;
}

void Engine::join(const backend::Settings& settings) {
  std::call_once(joined_, [&] {
    job_ = backend::join_job(settings);
    job_->control().set_witness(itinerary_);
    runtime_.dumper().joined(job_->id(), job_->control(), itinerary_);
    if (settings.world_size > 1) handle_terminate();
    const Lock held = lock();
    lane(kCPU).options.link = job_->link();
  });
}

void Engine::add_group(int id, const std::vector<int>& ranks) {
  auto transport = job().connect(id, ranks);
  const Lock held = lock();
  runtime_.add_group(job_->control(), id, ranks, {settings_.agreement, settings_.check_call_sites},
                     transport->noticeboard());
  itinerary_->add_group(id, ranks);
  runtime_.connect(id, lane(kCPU), backend::make_host_communicator(std::move(transport)));
  groups_.emplace(id, ranks);
  if (gpu_) connect_gpu(id);
}

void Engine::connect_gpu(int group) {
  runtime_.connect(group, lane(kCUDA), gpu_->connect(job_->control(), group, groups_[group]));
}

void Engine::open_gpu(DeviceIndex index) {
  static std::mutex opening;
  const std::lock_guard one_at_a_time(opening);
  if (!gpu_) {
    backend::GpuModule& module = backend::GpuModule::load();
    auto gpu = module.open(index >= 0 ? index : settings_.local_rank % module.count(), settings_,
                           [this] { on_exit(before_cuda_exits, this); });
    ir::CompileOptions options = compile_options();
    gpu->tune(options);
    const Lock held = lock();
    lanes_[1] = &runtime_.add_lane(gpu, options);
    gpu_ = std::move(gpu);
    for (const auto& [group, ranks] : groups_) connect_gpu(group);
  }
  if (index >= 0 && index != gpu_index()) {
    fail(call_name(), "cannot use cuda:{}: a process drives one GPU, and this one has cuda:{}",
         index, gpu_index());
  }
}

}  // namespace tarry::core
