// The helpers of c10 that have nothing to do with tensors.
//
//   for (const auto i : c10::irange(3)) names.push_back(c10::str("layer", i));
#pragma once

#include <algorithm>
#include <iterator>
#include <memory>
#include <numeric>
#include <optional>
#include <sstream>
#include <string_view>

#include <tarry/ivalue.h>
#include <tarry/print.h>

namespace c10 {

using std::make_optional;
using std::nullopt;
using std::nullopt_t;
using std::optional;
using std::string_view;

template <typename T>
using intrusive_ptr = std::shared_ptr<T>;

template <typename T, typename... Arguments>
intrusive_ptr<T> make_intrusive(Arguments&&... arguments) {
  return std::make_shared<T>(std::forward<Arguments>(arguments)...);
}

template <typename To, typename From>
intrusive_ptr<To> static_intrusive_pointer_cast(const intrusive_ptr<From>& pointer) {
  return std::static_pointer_cast<To>(pointer);
}

template <typename To, typename From>
intrusive_ptr<To> dynamic_intrusive_pointer_cast(const intrusive_ptr<From>& pointer) {
  return std::dynamic_pointer_cast<To>(pointer);
}

template <typename... Parts>
std::string str(const Parts&... parts) {
  std::ostringstream text;
  static_cast<void>((text << ... << parts));
  return text.str();
}

template <typename Sizes>
int64_t multiply_integers(const Sizes& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies<>());
}

template <typename Integer>
class integer_range {
 public:
  struct iterator {
    using iterator_category = std::input_iterator_tag;
    using value_type = Integer;
    using difference_type = std::ptrdiff_t;
    using pointer = const Integer*;
    using reference = Integer;

    Integer operator*() const { return value; }
    iterator& operator++() {
      ++value;
      return *this;
    }
    iterator operator++(int) { return {value++}; }
    bool operator==(iterator other) const { return value == other.value; }
    bool operator!=(iterator other) const { return value != other.value; }

    Integer value;
  };

  integer_range(Integer begin, Integer end) : begin_(begin), end_(std::max(begin, end)) {}
  iterator begin() const { return {begin_}; }
  iterator end() const { return {end_}; }

 private:
  Integer begin_;
  Integer end_;
};

template <typename Begin, typename Integer>
integer_range<Integer> irange(Begin begin, Integer end) {
  return {static_cast<Integer>(begin), end};
}

template <typename Integer>
integer_range<Integer> irange(Integer end) {
  return {0, end};
}

}  // namespace c10

// LibTorch adds these to namespace std, and programs have come to rely on them.
// NOLINTBEGIN(bugprone-std-namespace-modification)
namespace std {

template <typename First, typename Second>
ostream& operator<<(ostream& out, const pair<First, Second>& both) {
  return out << '(' << both.first << ", " << both.second << ')';
}

template <typename... Types>
ostream& operator<<(ostream& out, const vector<Types...>& list) {
  constexpr size_t kMostShown = 100;
  for (size_t i = 0; i < min(list.size(), kMostShown); ++i) out << (i > 0 ? " " : "") << list[i];
  return out << (list.size() > kMostShown ? " ..." : "");
}

}  // namespace std
// NOLINTEND(bugprone-std-namespace-modification)
