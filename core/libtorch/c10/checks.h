// LibTorch's macros for checks, warnings and logs. Where its checks abort, these throw.
//
//   TORCH_CHECK(x.dim() == 2, "expected a matrix, but the sizes are ", x.sizes());
//   TORCH_CHECK_EQ(rows, 3) << "in " << path;
//   LOG(WARNING) << "skipping " << path;
#pragma once

#include <atomic>
#include <iostream>

#include <c10/utilities.h>
#include <tarry/check.h>

namespace c10 {

// Only a program's own checks throw these.
struct ValueError : tarry::Error {
  using Error::Error;
};
struct TypeError : tarry::Error {
  using Error::Error;
};
struct NotImplementedError : tarry::Error {
  using Error::Error;
};

namespace impl {

// What is streamed after a macro.
class Words {
 public:
  template <typename Part>
  Words& operator<<(const Part& part) {
    text_ << part;
    return *this;
  }
  Words& operator<<(std::ostream& (*manipulator)(std::ostream&)) {
    text_ << manipulator;
    return *this;
  }
  std::string str() const { return text_.str(); }

 private:
  std::ostringstream text_;
};

// These bind less tightly than <<, so they get all the words.
struct Throw {
  [[noreturn]] void operator&(const Words& words) const { throw tarry::Error(words.str()); }
};
struct Log {
  void operator&(const Words& words) const { std::cerr << words.str() + '\n'; }
};

}  // namespace impl
}  // namespace c10

#define C10_LIKELY(condition) (__builtin_expect(static_cast<bool>(condition), 1))
#define C10_UNLIKELY(condition) (__builtin_expect(static_cast<bool>(condition), 0))

#define C10_THROW_ERROR(Type, message) throw ::c10::Type(message)
#define AT_ERROR(...) C10_THROW_ERROR(Error, ::c10::str(__VA_ARGS__))

// As in LibTorch, these and the warnings need no semicolon, and programs leave it out.
#define TORCH_CHECK_WITH(Type, ...) TARRY_CHECK_WITH(::c10::Type, __VA_ARGS__, "")
#define TORCH_CHECK(...) TORCH_CHECK_WITH(Error, __VA_ARGS__)
#define TORCH_CHECK_INDEX(...) TORCH_CHECK_WITH(IndexError, __VA_ARGS__)
#define TORCH_CHECK_VALUE(...) TORCH_CHECK_WITH(ValueError, __VA_ARGS__)
#define TORCH_CHECK_TYPE(...) TORCH_CHECK_WITH(TypeError, __VA_ARGS__)
#define TORCH_CHECK_NOT_IMPLEMENTED(...) TORCH_CHECK_WITH(NotImplementedError, __VA_ARGS__)
#define TORCH_INTERNAL_ASSERT TORCH_CHECK
#define TORCH_INTERNAL_ASSERT_DEBUG_ONLY TORCH_CHECK
#define AT_ASSERT TARRY_CHECK
#define AT_ASSERTM TARRY_CHECK

// NOLINTBEGIN(bugprone-macro-parentheses): these are left open, for the user to add words.
#define TARRY_THROW_UNLESS(condition) \
  while (!(condition)) ::c10::impl::Throw() & ::c10::impl::Words()
#define TARRY_CHECK_THAT(a, relation, b) \
  TARRY_THROW_UNLESS((a)relation(b))     \
      << "expected " #a " " #relation " " #b ", but got " << (a) << " and " << (b) << ". "
#define TORCH_CHECK_EQ(a, b) TARRY_CHECK_THAT(a, ==, b)
#define TORCH_CHECK_NE(a, b) TARRY_CHECK_THAT(a, !=, b)
#define TORCH_CHECK_LT(a, b) TARRY_CHECK_THAT(a, <, b)
#define TORCH_CHECK_LE(a, b) TARRY_CHECK_THAT(a, <=, b)
#define TORCH_CHECK_GT(a, b) TARRY_CHECK_THAT(a, >, b)
#define TORCH_CHECK_GE(a, b) TARRY_CHECK_THAT(a, >=, b)

#define TORCH_WARN(...) std::cerr << ::c10::str("Warning: ", __VA_ARGS__, '\n');
#define TORCH_WARN_ONCE(...)                                                                \
  if (static std::atomic<bool> tarry_has_warned{false}; !tarry_has_warned.exchange(true)) { \
    TORCH_WARN(__VA_ARGS__)                                                                 \
  }

// Logging and testing libraries have macros of these names, and theirs come first.
#ifndef CHECK
#define CHECK(condition) TARRY_THROW_UNLESS(condition) << "expected " #condition " to be true. "
#define DCHECK CHECK
#endif
#ifndef LOG
#define LOG(severity) TARRY_LOG_AT_##severity
#define LOG_IF(severity, condition) \
  for (bool tarry_logs = (condition); tarry_logs; tarry_logs = false) LOG(severity)
#define VLOG(level) LOG(INFO)
#define TARRY_LOG_AT_INFO \
  while (false) ::c10::impl::Log() & ::c10::impl::Words()  // Hidden, as by default in LibTorch.
#define TARRY_LOG_AT_WARNING ::c10::impl::Log() & ::c10::impl::Words() << "Warning: "
#define TARRY_LOG_AT_ERROR ::c10::impl::Log() & ::c10::impl::Words() << "Error: "
#define TARRY_LOG_AT_FATAL ::c10::impl::Throw() & ::c10::impl::Words()
#endif
// NOLINTEND(bugprone-macro-parentheses)
