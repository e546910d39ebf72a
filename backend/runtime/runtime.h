// Compiles graphs, or finds them in the cache, and runs them on one device.
//
//   Runtime runtime(cpu::make_device(1), {});
//   BufferPtr x = runtime.allocate_for_host(bytes);  // Then fill x->memory.
//   BufferPtr y = runtime.submit(graph, {.inputs = {x}})[0];
//   runtime.progress().await(*y->outcome);  // Then read y->memory.
#pragma once

#include "backend/runtime/submitter.h"
#include "ir/compile.h"
#include "ir/plan_cache.h"

namespace tarry::backend {

class Runtime {
 public:
  Runtime(std::shared_ptr<Device> device, const ir::CompileOptions& options);
  // Finishes all submitted work first.
  ~Runtime();

  // These three are for one thread at a time. Any thread may call the rest.
  // Gives a buffer for each output. Does not block. If it throws, nothing was submitted.
  std::vector<BufferPtr> submit(const ir::Graph& graph, Bindings&& bindings,
                                bool will_block = false);
  // Before the first graph with a collective. `control` must outlive the runtime.
  void join(ControlPlane& control, const ir::Link& link);
  void add_group(int id, std::vector<int> ranks, std::unique_ptr<Communicator> communicator);

  // A ready buffer, for the host to fill before it submits anything that reads it.
  BufferPtr allocate_for_host(int64_t bytes);

  // Blocks while two plans are outstanding: one running and one queued keep the device busy, and
  // more would only hold memory.
  void throttle() { progress_.await_runs_fewer_than(2); }
  // Waits for all submitted work, then throws any fault that no read has reported.
  void synchronize();
  // The job's failure, if any rank has failed it, as a fault that synchronize() would report.
  FaultPtr job_failure();

  Progress& progress() { return progress_; }
  const Counters& counters() const { return counters_; }
  int64_t peak_bytes() const { return pool_->peak_bytes(); }

 private:
  std::shared_ptr<const Executable> compile(const ir::Graph& graph);

  const std::shared_ptr<Device> device_;
  const std::shared_ptr<MemoryPool> pool_;
  ir::CompileOptions options_;
  ir::PlanCache<Executable> cache_;
  std::atomic<ControlPlane*> control_ = nullptr;
  const OutcomePtr always_ready_ = std::make_shared<Outcome>(Outcome{.is_ready = true});
  Counters counters_;
  Progress progress_;
  Launcher launcher_;
  Submitter submitter_;
};

}  // namespace tarry::backend
