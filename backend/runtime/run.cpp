#include "backend/runtime/run.h"

namespace tarry::backend {
namespace {

std::vector<OutcomePtr> outcomes_of(const std::vector<BufferPtr>& buffers) {
  std::vector<OutcomePtr> outcomes;
  outcomes.reserve(buffers.size());
  for (const BufferPtr& buffer : buffers) outcomes.push_back(buffer->outcome);
  return outcomes;
}

}  // namespace

Run::Run(std::shared_ptr<const Executable> executable, Bindings& bindings, Progress& progress,
         std::unique_ptr<Stopwatch> stopwatch)
    : executable_(std::move(executable)),
      progress_(progress),
      frame_{std::vector<std::byte*>(executable_->graph().values.size()),
             std::move(bindings.scalars)},
      faults_(*executable_, progress, outcomes_of(bindings.inputs), std::move(bindings.calls)),
      outputs_(std::make_shared<std::vector<Outcome>>(executable_->graph().outputs.size())),
      collectives_(std::move(bindings.collectives)),
      stopwatch_(std::move(stopwatch)),
      number_(progress.run_started()) {}

void Run::publish_computed(const ir::Step& step) {
  faults_.catch_up(step.node + 1);
  for (const int32_t output : step.publish) {
    progress_.publish((*outputs_)[output], faults_.fault_of(executable_->graph().outputs[output]));
  }
}

void Run::publish_collective(int32_t slot, const FaultPtr& fault) {
  const ir::Node& start = executable_->start_of(slot);
  if (fault) faults_.flag(start, fault);
  for (const ir::ValueId result : start.results) {
    const int32_t output = executable_->output_of[result];
    if (output != ir::kNone) progress_.publish((*outputs_)[output], fault);
  }
  progress_.publish(*collectives_[slot], fault);
}

void Run::finish_part() {
  if (--parts_ > 0) return;
  kept_.clear();
  if (stopwatch_) stopwatch_->report();
  progress_.run_finished(number_);
}

}  // namespace tarry::backend
