#include "tools/inspect/console.h"

#include <nlohmann/json.hpp>

namespace tarry::inspect {
namespace {

std::string three_digits(double value, std::string_view unit) {
  const int decimals = value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}", value, decimals, unit);
}

}  // namespace

void Console::table(const std::vector<Row>& rows, size_t left) {
  std::vector<size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const Row& row : rows) {
    std::string cells;
    for (size_t i = 0; i < row.size(); ++i) {
      cells += i < left ? fmt::format("  {:<{}}", row[i], widths[i])
                        : fmt::format("  {:>{}}", row[i], widths[i]);
    }
    cells.erase(cells.find_last_not_of(' ') + 1);
    line("{}", &row == &rows.front() ? dim(cells) : cells);
  }
}

void Console::json(const Json& value) {
  line("{}", value.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace));
}

std::string Console::styled(std::string_view code, std::string_view words) const {
  return has_colour ? fmt::format("\x1b[{}m{}\x1b[0m", code, words) : std::string(words);
}

std::string number_text(int64_t number) {
  std::string digits = std::to_string(number);
  const int64_t first = number < 0 ? 1 : 0;
  for (int64_t at = std::ssize(digits) - 3; at > first; at -= 3) digits.insert(at, ",");
  return digits;
}

std::string counted(int64_t number, std::string_view noun) {
  const std::string_view ending = number == 1 ? "" : noun.ends_with('h') ? "es" : "s";
  return fmt::format("{} {}{}", number_text(number), noun, ending);
}

std::string bytes_text(double bytes) {
  if (bytes < 1000) return fmt::format("{:.0f} B", bytes);
  for (const std::string_view unit : {"KiB", "MiB", "GiB"}) {
    bytes /= 1024;
    if (bytes < 1000) return three_digits(bytes, unit);
  }
  return three_digits(bytes / 1024, "TiB");
}

std::string seconds_text(double seconds) {
  if (seconds < 1e-9) return "0 s";
  if (seconds < 1e-3) return three_digits(seconds * 1e6, "us");
  return seconds < 1 ? three_digits(seconds * 1e3, "ms") : three_digits(seconds, "s");
}

std::string list_text(const std::vector<int>& numbers) {
  std::string text;
  for (size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    if (last == first + 1) last = first;
    text += fmt::format("{}{}", text.empty() ? "" : ", ", numbers[first]);
    if (last > first) text += fmt::format("-{}", numbers[last]);
  }
  return text;
}

std::string call_text(const Call& call) {
  std::string text = call.name;
  if (!call.line.empty()) text += (text.empty() ? "" : " at ") + call.line;
  if (text.empty()) text = "Tarry itself";
  return call.module.empty() ? text : text + " in " + call.module;
}

Json to_json(const Call* call) {
  if (call == nullptr) return nullptr;
  return {{"name", call->name}, {"line", call->line}, {"module", call->module}};
}

}  // namespace tarry::inspect
