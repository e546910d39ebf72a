// TARRY_LOG. spdlog's headers are heavy, so they stay behind these functions.
#pragma once

#include <string>

namespace tarry::backend {

enum class LogLevel {
  kTrace,  // Each new plan, in full.
  kDebug,  // Each round and launch.
  kInfo,   // Each flush and compilation.
  kWarn,
  kError,
};

// `level` is a spdlog level's name.
void set_log_level(const std::string& level);
bool log_enabled(LogLevel level);
void write_log(LogLevel level, const std::string& message);

// `message()` is called only if the level is on.
template <typename Message>
void log(LogLevel level, Message message) {
  if (log_enabled(level)) write_log(level, message());
}

}  // namespace tarry::backend
