#include "backend/runtime/launcher.h"

#include <fmt/core.h>

#include "backend/runtime/log.h"
#include "ir/ops/ops.h"

namespace tarry::backend {

void Launcher::add_group(ControlPlane& control, int id, const std::vector<int>& ranks,
                         Agreement::Rules rules, Noticeboard* board) {
  const std::lock_guard lock(mutex_);
  control_ = &control;
  agreements_.try_emplace(id, control, id, ranks, rules, board);
  own_ranks_[id] = static_cast<int>(std::ranges::find(ranks, control.rank()) - ranks.begin());
}

int Launcher::own_rank(int id) const {
  const std::lock_guard lock(mutex_);
  return own_ranks_.at(id);
}

void Launcher::connect(int id, Device& device, std::unique_ptr<Communicator> communicator) {
  const std::lock_guard lock(mutex_);
  ports_.emplace(std::pair(id, &device), Port{device, std::move(communicator)});
}

Agreement& Launcher::agreement(int id) {
  const std::lock_guard lock(mutex_);
  return agreements_.at(id);
}

Launcher::Port& Launcher::port(int id, const Device& device) {
  const std::lock_guard lock(mutex_);
  return ports_.at({id, &device});
}

Stream& Launcher::stream_for(Port& port, const ir::Node& start, Stream& compute) {
  if (&compute == port.device.caller_stream()) return compute;
  auto& stream = start.is(ir::ops::exchange) ? port.exchange_stream : port.collective_stream;
  if (!stream) stream = port.device.create_stream(StreamRole::kComm);
  return *stream;
}

Launched Launcher::launch(const std::shared_ptr<Run>& run, const std::vector<int32_t>& slots,
                          ir::NodeId point, Stream& compute) {
  EventPtr ready = compute.record();
  compute.commit();
  const ir::Graph& graph = run->executable().graph();
  std::vector<const ir::Node*> starts;
  starts.reserve(slots.size());
  for (const int32_t slot : slots) starts.push_back(&run->executable().start_of(slot));
  const int id = ir::class_of(graph, *starts[0]).group;
  log(LogLevel::kDebug, [&] {
    return fmt::format("launch on group {}: {} and {} more", id,
                       run->executable().descriptor(slots[0]), starts.size() - 1);
  });

  Port& target = port(id, run->executable().device);
  Stream& stream = stream_for(target, *starts[0], compute);
  run->add_part();
  stream.wait(std::move(ready));
  Stopwatch::Time* const end =
      run->stopwatch() != nullptr ? &run->stopwatch()->begin_launch(stream, point, slots) : nullptr;
  target.communicator->launch(
      stream, make_call(graph, run->frame(), starts),
      {.veto = [this, run, slots, point] { return veto(*run, slots, point); },
       .done =
           [this, run, slots, end](const std::optional<std::string>& error) {
             if (end != nullptr) *end = Stopwatch::Time::clock::now();
             const FaultPtr fault = error ? fail_job(*error, *run, slots[0]) : nullptr;
             for (const int32_t slot : slots) run->publish_collective(slot, fault);
             run->finish_part();
           }});
  Launched launched{&stream, stream.record()};
  stream.commit();
  const int rank = own_rank(id);
  for (const ir::Node* start : starts) {
    const Traffic traffic = traffic_of(graph, *start, rank);
    launched.traffic.sent += traffic.sent;
    launched.traffic.received += traffic.received;
  }
  return launched;
}

// A flagged value must not reach other ranks, which would take it for a good one.
std::optional<std::string> Launcher::veto(Run& run, const std::vector<int32_t>& slots,
                                          ir::NodeId point) {
  if (const FaultPtr failed = failure()) return failed->message;
  run.faults().catch_up(point);
  for (const int32_t slot : slots) {
    const ir::Node& start = run.executable().start_of(slot);
    for (const ir::Operand& operand : start.operands) {
      const FaultPtr origin = run.faults().fault_of(operand.value);
      if (!origin) continue;
      progress_.supersede(*origin);
      return fmt::format("[{}] on rank {}, the input of the call at {} depends on an error: {}",
                         run.faults().name_of(start), control_->rank(), run.faults().line_of(start),
                         origin->message);
    }
  }
  return std::nullopt;
}

void Launcher::abort(const std::string& reason, Run& run, int32_t slot) {
  std::vector<OutcomePtr> drained;
  {
    const std::lock_guard lock(mutex_);
    for (auto& [key, each] : ports_) {
      if (!each.collective_stream) continue;
      const OutcomePtr outcome = drained.emplace_back(std::make_shared<Outcome>());
      each.collective_stream->then([this, outcome] { progress_.publish(*outcome, nullptr); });
      each.collective_stream->commit();
    }
  }
  for (const OutcomePtr& outcome : drained) progress_.await(*outcome);
  fail_job(reason, run, slot);
}

FaultPtr Launcher::fail_job(const std::string& reason, Run& run, int32_t slot) {
  const std::lock_guard lock(mutex_);
  if (failure_) return failure_;
  control_->fail(reason);
  // Transports and other ranks do not know this rank's source lines.
  std::string message = control_->failure().value_or(reason);
  const ir::Node& start = run.executable().start_of(slot);
  const std::string line = run.faults().line_of(start);
  if (message.find(line) == std::string::npos) {
    message += fmt::format("\n  this rank was in {} at {}", run.faults().name_of(start), line);
  }
  failure_ = progress_.job_fault(std::move(message));
  return failure_;
}

FaultPtr Launcher::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

}  // namespace tarry::backend
