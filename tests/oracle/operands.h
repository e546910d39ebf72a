// The tensors that a case is given in each variant. They are the same on every library and device.
#pragma once

#include "tests/oracle/suite.h"

namespace oracle {

const char* name_of(Variant variant);

// Those that the case asks for and that change its operands.
std::vector<Variant> variants_of(const Case& test);

struct Inputs {
  std::vector<Tensor> operands;  // Not leaves, so a case may change them in place.
  std::vector<Tensor> leaves;    // Empty if the variant has no gradients.
};

using Conversion = std::function<Tensor(const Tensor&)>;

// Each operand's values pass through `place` first.
Inputs inputs_for(const Case& test, Variant variant, const Conversion& place);

// Multiples of 1/64, which bf16 holds exactly, spread over [low, high] in no order.
Tensor pattern(torch::IntArrayRef sizes, int64_t seed, double low = -1, double high = 1);

}  // namespace oracle
