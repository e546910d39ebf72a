#include "backend/runtime/runtime.h"

#include <fmt/core.h>

#include "backend/runtime/log.h"
#include "ir/text.h"

namespace tarry::backend {

Runtime::Runtime(std::shared_ptr<Device> device, const ir::CompileOptions& options)
    : device_(std::move(device)),
      pool_(std::make_shared<MemoryPool>(device_)),
      options_(options),
      launcher_(*device_, progress_),
      submitter_(*device_, {*pool_, launcher_, progress_, counters_}) {}

Runtime::~Runtime() { progress_.await_runs_fewer_than(1); }

void Runtime::join(ControlPlane& control, const ir::Link& link) {
  control_ = &control;
  options_.link = link;
}

void Runtime::add_group(int id, std::vector<int> ranks,
                        std::unique_ptr<Communicator> communicator) {
  launcher_.add_group(*control_, id, std::move(ranks), std::move(communicator));
}

BufferPtr Runtime::allocate_for_host(int64_t bytes) {
  return std::make_shared<Buffer>(
      Buffer{always_ready_, pool_->allocate(bytes, MemoryPool::User::kHost)});
}

std::vector<BufferPtr> Runtime::submit(const ir::Graph& graph, Bindings&& bindings,
                                       bool will_block) {
  auto executable = cache_.find_or_compile(graph, [&] { return compile(graph); });
  auto run = std::make_shared<Run>(std::move(executable), bindings, progress_);
  std::vector<BufferPtr> outputs(graph.outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i] = std::make_shared<Buffer>(Buffer{run->outcome_of_output(i)});
  }
  submitter_.submit({std::move(run), std::move(bindings.inputs), outputs}, will_block);
  return outputs;
}

std::shared_ptr<const Executable> Runtime::compile(const ir::Graph& graph) {
  const auto start = std::chrono::steady_clock::now();
  auto executable = std::make_shared<Executable>(ir::compile(graph, options_), *device_);
  const int64_t number = ++counters_.plans_compiled;
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
  const ir::Plan& plan = executable->plan;
  log(LogLevel::kInfo, [&] {
    return fmt::format(
        "plan {}: {} nodes became {} kernels and {} collectives in {} buckets ({:.2f} ms)", number,
        graph.nodes.size(), executable->kernel_count, plan.slots.slots.size(),
        plan.slots.buckets.size(), took.count());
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
