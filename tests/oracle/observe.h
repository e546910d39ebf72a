// Runs a case, and says what it did as one line of items between semicolons:
//
//   f32[2] dense 0.5 1 ; grad f32[2] 1 1
//
// | item | says |
// | TYPE [views#N] [dense] VALUES | a result, and whether it shares the storage of operand N |
// | changed N TYPE VALUES | an operand after a write |
// | numbers VALUES, text WORDS | the results that are not tensors |
// | grad TYPE VALUES, second TYPE VALUES | for each operand that can have a gradient |
// | error, grad error, second error | it threw |
// | unsupported | LibTorch has no kernel for that dtype |
//
// A large tensor is given by its first values and by weighted sums of them all.
#pragma once

#include "tests/oracle/operands.h"

namespace oracle {

struct Observer {
  // Makes the call.
  std::function<Results(const std::function<Results()>&)> around = [](const auto& call) {
    return call();
  };
  bool reads_values = true;
  // For operands, and for results that are about to be read.
  Conversion place = [](const Tensor& tensor) { return tensor; };
  Conversion collect = place;

  std::string observe(const Case& test, Variant variant);

  std::string last_error = {};
};

}  // namespace oracle
