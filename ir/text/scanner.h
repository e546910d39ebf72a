// Splits the text form of a graph into words, numbers and symbols.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tarry::ir {

struct Position {
  size_t line = 1;
  size_t column = 1;

  std::string before(std::string_view message) const;
};

// Every call skips the blanks and the comment before its token. Only end_line() crosses a line.
class Scanner {
 public:
  explicit Scanner(std::string_view text);

  // Skips blank lines too.
  bool at_end();
  bool at_line_end();
  void end_line();

  bool peek(char symbol);
  bool accept(char symbol);
  void expect(char symbol);
  bool accept(std::string_view word);
  std::string_view word();
  int64_t integer();
  // A number straight after its sigil, as in %7.
  int32_t name(char sigil);

  // These give the line and column of the latest token.
  Position position() const { return {line_, token_ - line_start_ + 1}; }
  [[noreturn]] void error(std::string_view message) const;

 private:
  void skip_blanks();
  std::string_view next_word();

  std::string_view text_;
  size_t position_ = 0;
  size_t token_ = 0;
  size_t line_start_ = 0;
  size_t line_ = 1;
};

}  // namespace tarry::ir
