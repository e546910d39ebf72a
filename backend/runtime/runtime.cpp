#include "backend/runtime/runtime.h"

#include <fmt/core.h>

#include "backend/runtime/log.h"
#include "ir/text.h"

namespace tarry::backend {

// The program may end in any way once it has been told of the failure, so the dump comes first.
Runtime::Runtime()
    : progress_([this](const Fault& fault) { dumper_.write_failure(fault.message); }) {}

Runtime::~Runtime() {
  progress_.await_runs_fewer_than(1);
  dumper_.stop();
}

Lane& Runtime::add_lane(std::shared_ptr<Device> device, const ir::CompileOptions& options) {
  return lanes_.emplace_back(std::move(device), options);
}

void Runtime::add_group(ControlPlane& control, int id, const std::vector<int>& ranks,
                        Agreement::Rules rules, Noticeboard* board) {
  control_ = &control;
  launcher_.add_group(control, id, ranks, rules, board);
  dumper_.add_group(id, ranks);
}

void Runtime::connect(int id, Lane& lane, std::unique_ptr<Communicator> communicator) {
  launcher_.connect(id, *lane.device, std::move(communicator));
}

int64_t Runtime::peak_bytes() const {
  int64_t total = 0;
  for (const Lane& lane : lanes_) total += lane.pool->peak_bytes();
  return total;
}

BufferPtr Runtime::allocate_for_host(Lane& lane, int64_t bytes) {
  return std::make_shared<Buffer>(
      Buffer{always_ready_, lane.pool->allocate(bytes, MemoryPool::User::kHost)});
}

BufferPtr Runtime::upload(Lane& lane, const std::byte* data, int64_t bytes) {
  BufferPtr buffer = allocate_for_host(lane, bytes);
  buffer->written_by = lane.device->upload(buffer->memory, data, bytes);
  return buffer;
}

std::vector<BufferPtr> Runtime::submit(Lane& lane, const ir::Graph& graph, Bindings&& bindings,
                                       bool will_block) {
  bool was_compiled = false;
  auto executable = lane.cache.find_or_compile(graph, [&](ir::Digest key) {
    was_compiled = true;
    return compile(lane, graph, key);
  });
  std::unique_ptr<Stopwatch> stopwatch = dumper_.note(
      {lane, graph, executable, was_compiled, bindings.cause, bindings.call, bindings.calls});
  if (bindings.trace) *bindings.trace = {executable, bindings.calls, {}};
  auto run =
      std::make_shared<Run>(std::move(executable), bindings, progress_, std::move(stopwatch));
  std::vector<BufferPtr> outputs(graph.outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i] = std::make_shared<Buffer>(Buffer{run->outcome_of_output(i)});
  }
  submitter_.submit(
      {&lane, std::move(run), std::move(bindings.inputs), outputs, std::move(bindings.trace)},
      will_block);
  return outputs;
}

std::shared_ptr<const Executable> Runtime::compile(Lane& lane, const ir::Graph& graph,
                                                   ir::Digest key) {
  const auto start = std::chrono::steady_clock::now();
  auto executable = std::make_shared<Executable>(graph, key, lane.options, *lane.device);
  const int64_t number = ++counters_.plans_compiled;
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
  const ir::Plan& plan = executable->plan;
  log(LogLevel::kInfo, [&] {
    return fmt::format(
        "plan {} on {}: {} nodes became {} kernels and {} collectives in {} buckets ({:.2f} ms)",
        number, lane.device->name(), graph.nodes.size(), executable->kernel_count,
        plan.slots.slots.size(), plan.slots.buckets.size(), took.count());
  });
  log(LogLevel::kTrace, [&] {
    return fmt::format("plan {} as recorded:\n{}\nand as planned:\n{}", number, ir::to_text(graph),
                       ir::to_text(plan, {.reasons = true}));
  });
  return executable;
}

void Runtime::synchronize() {
  progress_.await_runs_fewer_than(1);
  progress_.report_unseen_faults();
}

FaultPtr Runtime::job_failure() {
  const ControlPlane* control = control_;
  std::optional<std::string> reason = control != nullptr ? control->failure() : std::nullopt;
  return reason ? progress_.job_fault(std::move(*reason)) : nullptr;
}

}  // namespace tarry::backend
