#include "backend/runtime/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace tarry::backend {
namespace {

// Not in spdlog's registry, which belongs to the user's program, and never destroyed, since exit
// handlers log too.
spdlog::logger& logger() {
  static auto* const instance = [] {
    auto* made = new spdlog::logger("tarry", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made->set_pattern("%T.%e tarry %l: %v");
    made->set_level(spdlog::level::warn);
    return made;
  }();
  return *instance;
}

static_assert(static_cast<int>(LogLevel::kTrace) == spdlog::level::trace &&
              static_cast<int>(LogLevel::kError) == spdlog::level::err);

spdlog::level::level_enum to_spdlog(LogLevel level) {
  return static_cast<spdlog::level::level_enum>(level);
}

}  // namespace

void set_log_level(const std::string& level) { logger().set_level(spdlog::level::from_str(level)); }

bool log_enabled(LogLevel level) { return logger().should_log(to_spdlog(level)); }

void write_log(LogLevel level, const std::string& message) {
  logger().log(to_spdlog(level), spdlog::string_view_t(message));
}

}  // namespace tarry::backend
