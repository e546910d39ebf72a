// A value that crosses the boundary of a plan. It exists from the flush, before its memory does.
#pragma once

#include "backend/runtime/memory_pool.h"
#include "backend/runtime/progress.h"

namespace tarry::backend {

struct Buffer {
  OutcomePtr outcome;

  // The submitter's, until the outcome is ready. It may point into a larger block, such as a
  // bucket, and stays null if there was no memory to be had.
  Memory memory = nullptr;

  // Uploads, and launches whose waits were left pending. The submitter honours them at the buffer's
  // next use.
  EventPtr written_by = nullptr;
  std::map<const Stream*, EventPtr> read_by = {};  // The latest on each comm stream.
};
using BufferPtr = std::shared_ptr<Buffer>;

}  // namespace tarry::backend
