#include "options.h"

#include <charconv>
#include <cmath>
#include <cstddef>
#include <stdexcept>
#include <system_error>

#include "../training.h"

namespace gpt2 {
namespace {

double parse_number(const std::string& name, const std::string& text) {
  double number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end || !std::isfinite(number) || number < 0) {
    throw std::runtime_error(name + " must be a number of 0 or more, not '" + text + "'");
  }
  return number;
}

// False if there is no such option.
bool set(Options& options, const std::string& name, const std::string& value) {
  if (name == "--parallel") {
    options.parallel = value;
  } else if (name == "--batch") {
    options.batch = gpt::parse_count(name, value);
  } else if (name == "--length") {
    options.length = gpt::parse_count(name, value);
  } else if (name == "--learning-rate") {
    options.learning_rate = parse_number(name, value);
  } else if (name == "--prompt") {
    options.prompt = value;
  } else if (name == "--generate") {
    options.generate = gpt::parse_count(name, value, 0);
  } else if (name == "--temperature") {
    options.temperature = parse_number(name, value);
  } else if (name == "--seed") {
    options.seed = gpt::parse_count(name, value, 0);
  } else if (name == "--record") {
    options.record = value;
  } else {
    return false;
  }
  return true;
}

}  // namespace

std::optional<Options> parse_options(const std::vector<std::string>& words) {
  if (words.size() < 3) return std::nullopt;
  Options options;
  options.folder = words[0];
  options.text_file = words[1];
  options.steps = gpt::parse_count("STEPS", words[2], 0);
  size_t next = 3;
  if (next < words.size() && !words[next].starts_with("--")) options.device = words[next++];
  while (next + 1 < words.size() && set(options, words[next], words[next + 1])) next += 2;
  return next == words.size() ? std::optional(options) : std::nullopt;
}

}  // namespace gpt2
