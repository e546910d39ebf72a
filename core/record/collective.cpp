#include "core/record/collective.h"

#include "core/record/batch.h"
#include "core/record/call.h"
#include "core/record/recorder.h"
#include "core/record/recycling.h"
#include "ir/ops/ops.h"

namespace tarry::core {

Issued record_collective(const ir::OpDef& op, ArrayRef<Argument> arguments,
                         const ir::CollectiveAttrs& attrs, ArrayRef<ir::Type> declared,
                         DeviceType device) {
  close_batch();  // Slots keep the order of the calls.
  Recorder recorder(arguments, device);
  recorder.engine().flush_collectives_elsewhere(recorder.tape());
  std::vector<ir::Type> types;
  recorder.append(op, arguments, attrs.pack(), declared, types);
  Issued issued{{}, make_recycled<Ticket>()};
  for (const CellPtr& cell : recorder.tape().add_wait(types, issued.ticket)) {
    issued.results.push_back(whole_array(cell, cell->type.shape, recorder.device()));
  }
  recorder.engine().itinerary().recorded(current_call, attrs.group, &op == &ir::ops::exchange,
                                         {issued.ticket, &issued.ticket->outcome});
  ++recorder.engine().counted().collectives;
  std::move(recorder).finish();
  return issued;
}

void check_job() {
  backend::Runtime& runtime = Engine::get().runtime();
  if (const backend::FaultPtr failure = runtime.job_failure()) runtime.progress().report(*failure);
}

bool is_finished(Ticket& ticket) {
  Engine& engine = Engine::get();
  const Engine::Lock lock = engine.lock();
  if (ticket.tape != nullptr) engine.flush(*ticket.tape, "a collective's end");
  return engine.runtime().progress().is_ready(ticket.outcome);
}

bool await(Ticket& ticket, std::optional<std::chrono::milliseconds> timeout) {
  Engine& engine = Engine::get();
  Engine::Lock lock = engine.lock();
  const auto help = engine.runtime().offer_help();
  // A thread that runs the collective itself could not keep to a timeout.
  if (ticket.tape != nullptr) engine.flush(*ticket.tape, "a collective's end", nullptr, !timeout);
  engine.announce_block("a collective's end");
  lock.unlock();
  const Handover::Busy busy(engine.handover());
  help.run();
  return engine.runtime().progress().await(ticket.outcome, timeout);
}

}  // namespace tarry::core
