// One run of a plan.
#pragma once

#include "backend/runtime/buffer.h"
#include "backend/runtime/dump/stopwatch.h"
#include "backend/runtime/fault_tracker.h"
#include "backend/runtime/lane.h"
#include "backend/runtime/trace.h"

namespace tarry::backend {

// What a flush supplies besides its graph.
struct Bindings {
  std::vector<BufferPtr> inputs = {};
  std::vector<Scalar> scalars = {};
  std::vector<Call> calls = {};              // By node, as recorded.
  std::vector<OutcomePtr> collectives = {};  // By slot: published when each has finished.
  std::shared_ptr<Trace> trace = nullptr;    // Filled in, if given.
  std::string_view cause = {};               // Of the flush: a string literal,
  Call call = {};                            // and the call in which it came.
};

// What the streams need for as long as they work on the run. It holds no Buffer, so that memory
// can be reused as soon as its last use has been queued.
class Run {
 public:
  Run(std::shared_ptr<const Executable> executable, Bindings& bindings, Progress& progress,
      std::unique_ptr<Stopwatch> stopwatch);

  const Executable& executable() const { return *executable_; }
  Frame& frame() { return frame_; }
  FaultTracker& faults() { return faults_; }
  Stopwatch* stopwatch() { return stopwatch_.get(); }  // Null unless the run is timed.
  OutcomePtr outcome_of_output(size_t output) const { return {outputs_, &(*outputs_)[output]}; }

  // Keeps a block that a launch may still be using after the compute stream has finished.
  void keep(Memory memory) { kept_.push_back(std::move(memory)); }

  void publish_computed(const ir::Step& step);
  void publish_collective(int32_t slot, const FaultPtr& fault);

  // The run is outstanding until the compute stream and every launch have finished their parts.
  void add_part() { ++parts_; }
  void finish_part();
  // While it is being walked: whether a launch of its own, or an earlier run, has yet to finish.
  bool has_work_ahead() const { return parts_ > 1 || progress_.has_runs_before(number_); }

 private:
  const std::shared_ptr<const Executable> executable_;
  Progress& progress_;
  Frame frame_;
  FaultTracker faults_;
  const std::shared_ptr<std::vector<Outcome>> outputs_;
  const std::vector<OutcomePtr> collectives_;
  const std::unique_ptr<Stopwatch> stopwatch_;
  const uint64_t number_;
  std::vector<Memory> kept_;
  std::atomic<int> parts_ = 1;
};

// A run, with the buffers that it needs only until it has been queued on the streams.
struct Submission {
  Lane* lane;
  std::shared_ptr<Run> run;
  std::vector<BufferPtr> inputs;
  std::vector<BufferPtr> outputs;
  std::shared_ptr<Trace> trace;
};

}  // namespace tarry::backend
