#include "backend/cuda/nccl/overseer.h"

#include <tarry/error.h>

#include "backend/transport/wording.h"
#include "ir/fail.h"

namespace tarry::backend::cuda {
namespace {

using std::chrono::nanoseconds;

// A job may fail over a later call, just as this one finishes. It gets this long to.
constexpr nanoseconds kGrace = std::chrono::seconds(1);

}  // namespace

Nccl::Patience Overseer::patience(const Subject& subject) const {
  return [this, &subject, give_up = std::optional<nanoseconds>()](nanoseconds waited) mutable {
    if (const Trouble failure = control_.failure()) {
      if (!give_up) give_up = waited + kGrace;
      if (waited > *give_up) throw Error(*failure);
    }
    const std::chrono::milliseconds timeout = nccl_.context().settings().timeout;
    if (waited < timeout) return;
    const int rank = control_.rank();
    fail("job", "{}: NCCL has not finished {}{}",
         timed_out(rank, timeout, subject.peers.empty() ? std::vector{rank} : subject.peers),
         subject.name, control_.roll_call());
  };
}

Trouble Overseer::attempt(const Subject& subject, const std::function<void()>& step) const {
  try {
    step();
    return std::nullopt;
  } catch (const std::exception& error) {
    std::string text = error.what();
    const bool names_no_rank = text.starts_with("[nccl]") || text.starts_with("[cuda]");
    if (!names_no_rank) return text;
    return fmt::format("{}\n  on rank {}, in {}", text, control_.rank(), subject.name);
  }
}

void Overseer::take_off(Flight& flight, ncclComm_t communicator,
                        const std::function<void()>& calls) const {
  nccl_.context().collective_launched();
  flight.communicator = communicator;
  nccl_.begin(calls);
}

void Overseer::follow(Flight flight, CudaStream& stream) const {
  stream.watch([this, flight = std::move(flight)](const Marker& end) { land(flight, end); });
}

// On the stream's follower, once the input is ready.
void Overseer::land(const Flight& flight, const Marker& end) const {
  const auto finish = [&] {
    if (const Trouble objection = flight.veto()) throw Error(*objection);
    nccl_.await(flight.communicator, end, patience(flight.subject));
    flight.clear();
  };
  const Trouble trouble = flight.trouble ? flight.trouble : attempt(flight.subject, finish);
  if (trouble) fail_job(*trouble);
  nccl_.context().await(end);  // Even an aborted launch uses its buffers until then.
  if (flight.communicator != nullptr) nccl_.context().collective_landed();
  flight.done(trouble);
}

// Every error is fatal to NCCL. The peers hear the cause first, and only then see the abort.
void Overseer::fail_job(const std::string& reason) const {
  control_.fail(reason);
  nccl_.abort();
}

}  // namespace tarry::backend::cuda
