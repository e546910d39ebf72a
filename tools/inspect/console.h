// What a command has to say, gathered until it has succeeded.
#pragma once

#include <fmt/core.h>
#include <nlohmann/json_fwd.hpp>

#include <string>
#include <vector>

#include "ir/dump/dump.h"

namespace tarry::inspect {

using Json = nlohmann::ordered_json;
using Call = ir::dump::Call;
using Row = std::vector<std::string>;

struct Console {
  bool wants_json = false;
  bool has_colour = false;
  std::string text = {};

  template <typename... Args>
  void line(fmt::format_string<Args...> format, Args&&... arguments) {
    (text += fmt::format(format, std::forward<Args>(arguments)...)) += '\n';
  }
  // Ends a paragraph, if one has begun.
  void gap() { text += text.empty() ? "" : "\n"; }
  // The first row is the heading. The first `left` columns are aligned left, and the rest right.
  void table(const std::vector<Row>& rows, size_t left = 0);
  void json(const Json& value);

  std::string bold(std::string_view words) const { return styled("1", words); }
  std::string dim(std::string_view words) const { return styled("2", words); }
  std::string red(std::string_view words) const { return styled("31", words); }
  std::string green(std::string_view words) const { return styled("32", words); }
  std::string cyan(std::string_view words) const { return styled("36", words); }

 private:
  std::string styled(std::string_view code, std::string_view words) const;
};

std::string number_text(int64_t number);                     // "12,000"
std::string counted(int64_t number, std::string_view noun);  // "1 plan", "2 flushes"
std::string bytes_text(double bytes);                        // "1.50 MiB"
std::string seconds_text(double seconds);                    // "31.2 ms"
std::string list_text(const std::vector<int>& numbers);      // "0, 2, 4-7"
std::string call_text(const Call& call);                     // "Linear at gpt.h:37 in blocks.0.up"

// Null for none.
Json to_json(const Call* call);

}  // namespace tarry::inspect
