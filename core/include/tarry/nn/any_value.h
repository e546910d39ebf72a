// A value of any type, as AnyModule and Sequential pass from module to module.
//
//   tarry::nn::AnyValue result = module.any_forward(x);
//   if (const auto* pair = result.try_get<std::tuple<Tensor, Tensor>>()) ...
#pragma once

#include <any>
#include <cstddef>
#include <type_traits>
#include <typeinfo>
#include <utility>
#include <vector>

namespace tarry::nn {
namespace detail {
[[noreturn]] void refuse_value(const std::type_info& held, const std::type_info& wanted);
}

class AnyValue {
 public:
  template <typename T, std::enable_if_t<!std::is_same_v<std::decay_t<T>, AnyValue>, int> = 0>
  explicit AnyValue(T&& value) : value_(std::forward<T>(value)) {}

  const std::type_info& type_info() const { return value_.type(); }
  // Unless the value is a T, the first gives null and the second throws.
  template <typename T>
  T* try_get() {
    return std::any_cast<T>(&value_);
  }
  template <typename T>
  T get() {
    if (T* value = try_get<T>()) return *value;
    detail::refuse_value(type_info(), typeid(T));
  }

 private:
  std::any value_;
};

struct DefaultArgument {
  std::size_t position;
  AnyValue value;
};

}  // namespace tarry::nn

// In the body of a module, tells containers about the default arguments of its forward():
//
//   TARRY_FORWARD_HAS_DEFAULT_ARGS({1, AnyValue(2)}, {2, AnyValue(Tensor())})
#define TARRY_FORWARD_HAS_DEFAULT_ARGS(...)                                     \
  std::vector<::tarry::nn::DefaultArgument> forward_defaults() const override { \
    return {__VA_ARGS__};                                                       \
  }
