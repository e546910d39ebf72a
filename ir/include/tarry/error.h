// What Tarry throws.
//
//   try { tarry::mm(a, b); } catch (const tarry::Error& e) { std::puts(e.what()); }
#pragma once

#include <memory>
#include <stdexcept>
#include <string>

namespace tarry {

// As in LibTorch it is no std::runtime_error, so a program's handler for those does not take it.
class Error : public std::exception {
 public:
  explicit Error(std::string message)
      : message_(std::make_shared<std::string>(std::move(message))) {}
  // With no move, so that no error is ever left without its message.
  Error(const Error&) = default;
  Error& operator=(const Error&) = default;

  const char* what() const noexcept override { return message_->c_str(); }
  const char* what_without_backtrace() const noexcept { return what(); }
  const std::string& msg() const { return *message_; }

 private:
  std::shared_ptr<const std::string> message_;  // Shared, so that a copy cannot throw.
};

// A dimension or a subscript that is out of range, where that is known at the call.
class IndexError : public Error {
 public:
  using Error::Error;
};

}  // namespace tarry
