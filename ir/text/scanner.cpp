#include "ir/text/scanner.h"

#include <fmt/core.h>

#include <cctype>
#include <charconv>

#include <tarry/error.h>

#include "ir/limits.h"

namespace tarry::ir {

Scanner::Scanner(std::string_view text) : text_(text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text_.starts_with(kByteOrderMark)) text_.remove_prefix(kByteOrderMark.size());
}

void Scanner::skip_blanks() {
  position_ = std::min(text_.find_first_not_of(" \t\r", position_), text_.size());
  if (text_.substr(position_).starts_with("//")) {
    position_ = std::min(text_.find('\n', position_), text_.size());
  }
  token_ = position_;
}

bool Scanner::at_end() {
  while (peek('\n')) end_line();
  return position_ == text_.size();
}

bool Scanner::at_line_end() { return peek('\n') || position_ == text_.size(); }

void Scanner::end_line() {
  if (!at_line_end()) error("expected the end of the line");
  if (accept('\n')) {
    line_start_ = position_;
    ++line_;
  }
}

bool Scanner::peek(char symbol) {
  skip_blanks();
  return position_ < text_.size() && text_[position_] == symbol;
}

bool Scanner::accept(char symbol) {
  if (!peek(symbol)) return false;
  ++position_;
  return true;
}

void Scanner::expect(char symbol) {
  if (!accept(symbol)) error(fmt::format("expected '{}'", symbol));
}

std::string_view Scanner::next_word() {
  skip_blanks();
  size_t end = position_;
  while (end < text_.size() &&
         (std::isalnum(static_cast<unsigned char>(text_[end])) != 0 || text_[end] == '_')) {
    ++end;
  }
  return text_.substr(position_, end - position_);
}

bool Scanner::accept(std::string_view word) {
  if (next_word() != word) return false;
  position_ += word.size();
  return true;
}

std::string_view Scanner::word() {
  const std::string_view found = next_word();
  if (found.empty()) error("expected a word");
  position_ += found.size();
  return found;
}

int64_t Scanner::integer() {
  skip_blanks();
  int64_t value = 0;
  const auto [end, problem] =
      std::from_chars(text_.data() + position_, text_.data() + text_.size(), value);
  if (problem != std::errc()) error("expected an integer of at most 64 bits");
  position_ = end - text_.data();
  return value;
}

int32_t Scanner::name(char sigil) {
  expect(sigil);
  const size_t start = token_;
  const int64_t number = integer();
  token_ = start;
  if (number < 0 || number >= kMaxValues)
    error(fmt::format("numbers go from 0 to {}", kMaxValues - 1));
  return static_cast<int32_t>(number);
}

void Scanner::error(std::string_view message) const { throw Error(position().before(message)); }

std::string Position::before(std::string_view message) const {
  return fmt::format("[parse] line {}, column {}: {}", line, column, message);
}

}  // namespace tarry::ir
