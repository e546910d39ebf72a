// A port for a test's job.
#pragma once

#include "backend/transport/posix.h"

namespace tarry::test {

// A port of 127.0.0.1 that is bound but not listened on. Rank 0 can listen on it, while the kernel
// gives it to no test that runs beside this one.
class ReservedPort {
 public:
  ReservedPort();

  int number() const { return number_; }

 private:
  backend::FileDescriptor socket_;
  int number_ = 0;
};

}  // namespace tarry::test
