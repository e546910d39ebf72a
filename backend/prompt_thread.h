// For threads that other ranks wait for, and that run only briefly each time they wake.
#pragma once

namespace tarry::backend {

// Asks for short time slices, with which this thread takes the core from a kernel on waking. It
// gets no larger share for that. Linux before 6.12 ignores the request.
void make_this_thread_prompt();

}  // namespace tarry::backend
