// Declares one field of an options struct, with a getter and a setter that chains.
//
//   struct BlockOptions {
//     TARRY_ARG(int64_t, heads) = 4;
//     TARRY_ARG(bool, bias) = true;
//   };
//   int64_t heads = BlockOptions().heads(8).bias(false).heads();
#pragma once

#include <utility>

// NOLINTBEGIN(bugprone-macro-parentheses): `Type` is a type.
#define TARRY_ARG(Type, name)                  \
 public:                                       \
  auto& name(Type value) {                     \
    name##_ = std::move(value);                \
    return *this;                              \
  }                                            \
  const Type& name() const { return name##_; } \
  Type& name() { return name##_; }             \
                                               \
 private:                                      \
  Type name##_
// NOLINTEND(bugprone-macro-parentheses)
