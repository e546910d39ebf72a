// The CPU back end. A stream is a thread.
#pragma once

#include <memory>

#include "backend/device.h"

namespace tarry::backend::cpu {

// Each kernel may use `threads` threads, the stream's own among them.
std::unique_ptr<Device> make_device(int threads);

}  // namespace tarry::backend::cpu
