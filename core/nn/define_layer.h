// Defines what TARRY_LAYER and TARRY_PLAIN_LAYER declare, and the functions behind those modules.
//
//   FUNCTIONAL(glu, (const Tensor& input, const GLUOptions& options), tarry::glu(input, ...))
//   UNARY_LAYER(GLU, glu, FIELD(dim))  // It prints as "torch::nn::GLU(dim=-1)".
#pragma once

#include <tarry/nn/any_value.h>
#include <tarry/nn/layer.h>

#include <sstream>

#include "core/nn/layer_call.h"
#include "ir/fail.h"

namespace tarry::nn {

template <typename Value>
std::string shown(const Value& value) {
  std::ostringstream text;
  text << std::boolalpha << value;
  return text.str();
}

// These leave out the fields that are empty.
inline std::string with_commas(std::initializer_list<std::string> fields) {
  std::string text;
  for (const std::string& field : fields) {
    if (!text.empty() && !field.empty()) text += ", ";
    text += field;
  }
  return text;
}

inline std::string parenthesized(std::initializer_list<std::string> fields) {
  return '(' + with_commas(fields) + ')';
}

// The defaults of a forward() whose last arguments are tensors.
inline std::vector<DefaultArgument> undefined_tensors(size_t first, size_t count) {
  std::vector<DefaultArgument> defaults;
  defaults.reserve(count);
  for (size_t i = 0; i < count; ++i) defaults.push_back({first + i, AnyValue(Tensor())});
  return defaults;
}

// What reset() calls. A module that has members to make or options to check overloads it.
inline void prepare(BuiltInLayer& /*layer*/) {}

}  // namespace tarry::nn

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and parameter lists.
#define FIELD(name) (#name "=" + shown(options.name()))
#define FIELD_IF(condition, name) ((condition) ? FIELD(name) : std::string())
#define FLAG(name) FIELD_IF(options.name(), name)

#define FUNCTIONAL(name, parameters, ...) \
  Tensor functional::name parameters {    \
    TARRY_CALL(#name);                    \
    return __VA_ARGS__;                   \
  }

#define FORWARD(Name, parameters, ...)    \
  Tensor Name##Impl::forward parameters { \
    LAYER_CALL();                         \
    return __VA_ARGS__;                   \
  }

#define PLAIN_LAYER(Name, ...)                   \
  Name##Impl::Name##Impl() : Cloneable(#Name) {} \
  FORWARD(Name, (const Tensor& input), __VA_ARGS__)

// `printed` follows its name, and the last argument is the result of forward().
#define LAYER(Name, printed, parameters, ...)                                                 \
  Name##Impl::Name##Impl(Name##Options given) : Cloneable(#Name), options(std::move(given)) { \
    TARRY_CALL(#Name);                                                                        \
    prepare(*this);                                                                           \
  }                                                                                           \
  void Name##Impl::reset() {                                                                  \
    TARRY_CALL(#Name);                                                                        \
    prepare(*this);                                                                           \
  }                                                                                           \
  void Name##Impl::pretty_print(std::ostream& out) const {                                    \
    out << "torch::nn::" #Name << printed;                                                    \
  }                                                                                           \
  FORWARD(Name, parameters, __VA_ARGS__)

// The last arguments are the fields that it prints.
#define UNARY_LAYER(Name, function, ...)                           \
  LAYER(Name, parenthesized({__VA_ARGS__}), (const Tensor& input), \
        functional::function(input, options))
#define BINARY_LAYER(Name, function, ...)                                       \
  LAYER(Name, parenthesized({__VA_ARGS__}), (const Tensor& a, const Tensor& b), \
        functional::function(a, b, options))
// NOLINTEND(bugprone-macro-parentheses)
