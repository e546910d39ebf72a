// Matchers for tensors and errors.
#pragma once

#include <gmock/gmock.h>
#include <tarry/tarry.h>

namespace tarry::test {

inline std::vector<double> values(const Tensor& tensor) { return tensor.to_vector<double>(); }

inline testing::Matcher<std::vector<double>> near(const std::vector<double>& expected,
                                                  double tolerance = 1e-8) {
  return testing::Pointwise(testing::DoubleNear(tolerance), expected);
}

inline auto fails_with(const std::string& text) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(text));
}

}  // namespace tarry::test
