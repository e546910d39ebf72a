// The one exception type that Tarry throws.
//
//   try { tarry::mm(a, b); } catch (const tarry::Error& e) { std::puts(e.what()); }
#pragma once

#include <stdexcept>

namespace tarry {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  const char* what_without_backtrace() const noexcept { return what(); }
};

}  // namespace tarry
