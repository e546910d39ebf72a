// Expectations that read like the results they state.
//
//   EXPECT_TENSOR(arange(2) / 2, "f32[2] 0 0.5");
//   EXPECT_ERROR(ones({2}).view({3}), "[view] shape [3] is invalid");
#pragma once

#include <gtest/gtest.h>
#include <tarry/tarry.h>

#include <cmath>
#include <sstream>

#include "ir/type.h"
#include "tests/support/device.h"

namespace tarry::test {

using List = std::vector<int64_t>;

// 0, 1, 2, ... in f32.
inline Tensor counting(IntArrayRef sizes) {
  return arange(ir::numel(sizes), kFloat32).view(sizes).clone();
}

inline Tensor variable(const std::vector<double>& values) {
  return tensor(values).requires_grad_();
}

inline bool agrees(double actual, double expected) {
  if (std::isnan(expected)) return std::isnan(actual);
  if (std::isinf(expected)) return actual == expected;
  return std::abs(actual - expected) <= 1e-5 * std::abs(expected) + 1e-7;
}

// `expected` is the type, then every element to about five digits.
inline ::testing::AssertionResult matches(const Tensor& tensor, const std::string& expected) {
  if (!tensor.defined()) return ::testing::AssertionFailure() << "the tensor is undefined";
  const std::string type = ir::to_string({tensor.scalar_type(), DimVector(tensor.sizes())});
  bool same = expected.starts_with(type);
  std::istringstream numbers(same ? expected.substr(type.size()) : "");
  std::ostringstream actual;
  std::string word;
  for (const double value : tensor.to_vector<double>()) {
    same = same && (numbers >> word) && agrees(value, std::stod(word));
    actual << " " << value;
  }
  if (same && !(numbers >> word)) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "it is " << type << actual.str();
}

inline ::testing::AssertionResult throws(const std::function<void()>& call,
                                         const std::string& part) {
  try {
    call();
  } catch (const Error& error) {
    if (std::string(error.what()).find(part) != std::string::npos) {
      return ::testing::AssertionSuccess();
    }
    return ::testing::AssertionFailure() << "it threw: " << error.what();
  }
  return ::testing::AssertionFailure() << "it did not throw";
}

}  // namespace tarry::test

#define EXPECT_TENSOR(...) EXPECT_TRUE(::tarry::test::matches(__VA_ARGS__))
#define EXPECT_ERROR(call, part) EXPECT_TRUE(::tarry::test::throws([&] { (void)(call); }, part))
