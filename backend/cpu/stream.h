// The CPU's two kinds of stream.
#pragma once

#include <memory>

#include "backend/device.h"

namespace tarry::backend::cpu {

// A thread with a queue.
std::unique_ptr<Stream> make_thread_stream(StreamRole role);

// Does its work inside each call.
std::unique_ptr<Stream> make_inline_stream();

}  // namespace tarry::backend::cpu
