// Compiles graphs, or finds them in the cache, and runs them.
//
//   Runtime runtime;
//   Lane& cpu = runtime.add_lane(cpu::make_device(1), {});
//   BufferPtr x = runtime.upload(cpu, data, bytes);
//   BufferPtr y = runtime.submit(cpu, graph, {.inputs = {x}})[0];
//   runtime.progress().await(*y->outcome);  // Then read y->memory.
#pragma once

#include <list>

#include "backend/runtime/dump/dumper.h"
#include "backend/runtime/submitter.h"

namespace tarry::backend {

class Runtime {
 public:
  Runtime();
  // Finishes all submitted work first.
  ~Runtime();

  // These are for one thread at a time.
  Lane& add_lane(std::shared_ptr<Device> device, const ir::CompileOptions& options);
  // Gives a buffer for each output. Does not block. If it throws, nothing was submitted.
  std::vector<BufferPtr> submit(Lane& lane, const ir::Graph& graph, Bindings&& bindings,
                                bool will_block = false);
  // Both come before a group's first collective on a lane. All groups share one control plane,
  // which must outlive the runtime.
  void add_group(ControlPlane& control, int id, const std::vector<int>& ranks,
                 Agreement::Rules rules = {}, Noticeboard* board = nullptr);
  void connect(int id, Lane& lane, std::unique_ptr<Communicator> communicator);
  int64_t peak_bytes() const;

  // Any thread may call the rest.
  // A ready buffer, for the host to fill before it submits anything that reads it.
  BufferPtr allocate_for_host(Lane& lane, int64_t bytes);
  // A ready buffer with a copy of the host's data.
  BufferPtr upload(Lane& lane, const std::byte* data, int64_t bytes);

  // Blocks while two plans are outstanding: one running and one queued keep the device busy, and
  // more would only hold memory.
  void throttle() { progress_.await_runs_fewer_than(2); }
  // Waits for all submitted work, then throws any fault that no read has reported.
  void synchronize();
  // The job's failure, if any rank has failed it, as a fault that synchronize() would report.
  FaultPtr job_failure();

  Progress& progress() { return progress_; }
  Submitter::Help offer_help() { return Submitter::Help(submitter_); }
  Dumper& dumper() { return dumper_; }
  const Counters& counters() const { return counters_; }

 private:
  std::shared_ptr<const Executable> compile(Lane& lane, const ir::Graph& graph, ir::Digest key);

  std::atomic<ControlPlane*> control_ = nullptr;
  const OutcomePtr always_ready_ = std::make_shared<Outcome>(Outcome{.is_ready = true});
  Counters counters_;
  Dumper dumper_{counters_.launches};
  Progress progress_;
  std::list<Lane> lanes_;
  Launcher launcher_{progress_};
  Submitter submitter_{{launcher_, progress_, counters_}};
};

}  // namespace tarry::backend
