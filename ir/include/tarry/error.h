// What Tarry throws.
//
//   try { tarry::mm(a, b); } catch (const tarry::Error& e) { std::puts(e.what()); }
#pragma once

#include <stdexcept>
#include <string>

namespace tarry {

// As in LibTorch it is no std::runtime_error, so a program's handler for those does not take it.
class Error : public std::exception {
 public:
  explicit Error(const std::string& message) : message_(message) {}

  const char* what() const noexcept override { return message_.what(); }
  const char* what_without_backtrace() const noexcept { return what(); }
  std::string msg() const { return what(); }

 private:
  std::runtime_error message_;  // Unlike a string, it is copied without throwing.
};

// A dimension or a subscript that is out of range, where that is known at the call.
class IndexError : public Error {
 public:
  using Error::Error;
};

}  // namespace tarry
