// One value, shared by the storages that hold it and by the tape that uses it.
//
// Its reference count drives the compiler. A value that only the tape still holds may be fused
// away, and an input that only the tape still holds is donated.
#pragma once

#include "backend/runtime/buffer.h"

namespace tarry::core {

class Tape;

struct Cell {
  ir::Type type;
  backend::BufferPtr buffer = nullptr;  // Null until its tape is flushed.

  // The tape that computes it, or the first that has it as an input, and its number there.
  Tape* tape = nullptr;
  ir::ValueId value = ir::kNone;

  const Tape* maker = nullptr;  // Never followed. Null for data from the host.
  bool was_counted = false;     // Among the foreign bytes of some other tape.
  bool was_read = false;        // The host knows it to be ready.
};
using CellPtr = std::shared_ptr<Cell>;

// Follows one collective from its recording to its end.
struct Ticket {
  backend::Outcome outcome;
  Tape* tape = nullptr;  // Null once flushed.
};

}  // namespace tarry::core
