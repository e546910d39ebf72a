// Records collectives, and follows them to their end. One thread at a time issues them.
#pragma once

#include <chrono>
#include <optional>

#include "core/record/record.h"
#include "ir/collective.h"

namespace tarry::core {

struct Ticket;

struct Issued {
  std::vector<Array> results;
  std::shared_ptr<Ticket> ticket;
};

// Throws if the job has failed.
void check_job();

// Appends a start and, at once, its wait. `device` counts only if no argument is an array.
Issued record_collective(const ir::OpDef& op, ArrayRef<Argument> arguments,
                         const ir::CollectiveAttrs& attrs, ArrayRef<ir::Type> declared = {},
                         DeviceType device = kCPU);

// These flush the collective if it is still on a tape.
bool is_finished(Ticket& ticket);
// Returns false if the time runs out first. Throws if the collective failed.
bool await(Ticket& ticket, std::optional<std::chrono::milliseconds> timeout = std::nullopt);

}  // namespace tarry::core
