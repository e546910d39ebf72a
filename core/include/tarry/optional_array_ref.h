// An ArrayRef or nothing, which a call can be given in all the ways that it can an ArrayRef.
//
//   x.sum(1);  x.sum({0, 1});  x.sum(some_vector);  x.sum(std::nullopt, /*keepdim=*/true);
#pragma once

#include <optional>
#include <type_traits>

#include <tarry/array_ref.h>

namespace tarry {

template <typename T>
class OptionalArrayRef : public std::optional<ArrayRef<T>> {
  using Base = std::optional<ArrayRef<T>>;

 public:
  constexpr OptionalArrayRef() = default;
  constexpr OptionalArrayRef(std::nullopt_t /*none*/) {}
  constexpr OptionalArrayRef(const Base& list) : Base(list) {}
  constexpr OptionalArrayRef(const T& one) : Base(ArrayRef<T>(one)) {}
  constexpr OptionalArrayRef(const std::initializer_list<T>& list) : Base(ArrayRef<T>(list)) {}
  // A number is left to the constructor above, whose temporary lives as long as the call.
  template <typename List, std::enable_if_t<std::is_convertible_v<const List&, ArrayRef<T>> &&
                                                !std::is_convertible_v<const List&, T>,
                                            int> = 0>
  constexpr OptionalArrayRef(const List& list) : Base(std::in_place, list) {}
};

using OptionalIntArrayRef = OptionalArrayRef<int64_t>;

}  // namespace tarry
