// A number of any C++ type, as ops take it. Its value is never part of a plan.
//
//   x.mul_(0.5);
//   int64_t n = x.sum().item().toLong();
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include <tarry/scalar_type.h>

namespace tarry {

class Scalar {
 public:
  Scalar() : Scalar(0) {}
  Scalar(bool value) : type_(kBool), integer_(value ? 1 : 0) {}
  template <typename T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  Scalar(T value) : type_(kInt64), integer_(static_cast<int64_t>(value)) {}
  Scalar(double value) : type_(kFloat64), real_(value) {}
  Scalar(Half value) : Scalar(static_cast<float>(value)) {}
  Scalar(BFloat16 value) : Scalar(static_cast<float>(value)) {}

  // kBool, kInt64 or kFloat64.
  ScalarType type() const { return type_; }
  bool isBoolean() const { return type_ == kBool; }
  bool isFloatingPoint() const { return type_ == kFloat64; }
  bool isIntegral(bool include_bool) const { return isIntegralType(type_, include_bool); }

  // Converts as a cast of a tensor does: integers wrap, and reals round toward zero.
  template <typename T>
  T to() const {
    if constexpr (std::is_same_v<T, bool>) {
      return isFloatingPoint() ? real_ != 0 : integer_ != 0;
    } else if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(isFloatingPoint() ? truncated() : integer_);
    } else {
      using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;
      return isFloatingPoint() ? static_cast<Real>(real_) : static_cast<Real>(integer_);
    }
  }
  bool toBool() const { return to<bool>(); }
  int32_t toInt() const { return to<int32_t>(); }
  int64_t toLong() const { return to<int64_t>(); }
  float toFloat() const { return to<float>(); }
  double toDouble() const { return to<double>(); }

 private:
  // C++ leaves the conversion of NaN and of large values undefined.
  int64_t truncated() const {
    const bool fits = real_ >= -0x1p63 && real_ < 0x1p63;
    return fits ? static_cast<int64_t>(real_) : std::numeric_limits<int64_t>::min();
  }

  ScalarType type_;
  union {
    int64_t integer_;
    double real_;
  };
};

}  // namespace tarry
