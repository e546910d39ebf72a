// An option that has a value for each of D dimensions, and may be given one value for all.
//
//   tarry::ExpandingArray<2> kernel = 3;  // The same as {3, 3}.
//   int64_t height = (*kernel)[0];
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include <tarry/print.h>

namespace tarry {
namespace detail {
void check_expanding_size(size_t given, size_t expected);
}

// An Element is a T or an optional one.
template <size_t D, typename T = int64_t, typename Element = T>
class ExpandingArray {
 public:
  ExpandingArray(T value) { values_.fill(value); }
  ExpandingArray(std::initializer_list<Element> values) { assign(values); }
  ExpandingArray(const std::vector<T>& values) { assign(values); }
  ExpandingArray(ArrayRef<T> values) { assign(values); }
  ExpandingArray(const std::array<T, D>& values) { assign(values); }

  size_t size() const { return D; }
  std::array<Element, D>& operator*() { return values_; }
  const std::array<Element, D>& operator*() const { return values_; }
  std::array<Element, D>* operator->() { return &values_; }
  const std::array<Element, D>* operator->() const { return &values_; }
  operator ArrayRef<Element>() const { return {values_.data(), D}; }

 private:
  template <typename List>
  void assign(const List& values) {
    detail::check_expanding_size(values.size(), D);
    std::copy_n(values.begin(), D, values_.begin());
  }

  std::array<Element, D> values_;
};

template <size_t D, typename T = int64_t>
using ExpandingArrayWithOptionalElem = ExpandingArray<D, T, std::optional<T>>;

// As "3" for one dimension, and as "[3, None]" for more.
template <size_t D, typename T, typename Element>
std::ostream& operator<<(std::ostream& out, const ExpandingArray<D, T, Element>& array) {
  const char* separator = D > 1 ? "[" : "";
  for (const std::optional<T> value : *array) {
    out << separator;
    value ? out << *value : out << "None";
    separator = ", ";
  }
  return out << (D > 1 ? "]" : "");
}

}  // namespace tarry
