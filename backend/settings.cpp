#include "backend/settings.h"

#include <sched.h>

#include <algorithm>
#include <sstream>

#include "backend/launchers.h"
#include "backend/variables.h"
#include "ir/compile.h"

namespace tarry::backend {
namespace {

std::string read_log_level(std::string_view fallback) {
  constexpr std::string_view kLevels[] = {"trace",   "debug", "info",     "warn",
                                          "warning", "error", "critical", "off"};
  const std::string_view level = variable("TARRY_LOG").value_or(fallback);
  if (std::find(std::begin(kLevels), std::end(kLevels), level) == std::end(kLevels)) {
    fail("settings", "TARRY_LOG is \"{}\", but must be trace, debug, info, warn, error or off",
         level);
  }
  return std::string(level);
}

std::string_view read_transport() {
  const std::string_view name = variable("TARRY_TRANSPORT").value_or("auto");
  if (name != "auto" && name != "gloo") {
    fail("settings", "TARRY_TRANSPORT is \"{}\", but must be auto or gloo", name);
  }
  return name;
}

// Gloo's variable may be a list.
std::string_view read_interface() {
  const std::string_view list = variable("GLOO_SOCKET_IFNAME").value_or("");
  return variable("TARRY_INTERFACE").value_or(list.substr(0, list.find(',')));
}

std::string read_cache_folder() {
  if (const auto folder = variable("TARRY_CACHE_DIR")) return std::string(*folder);
  if (const auto cache = variable("XDG_CACHE_HOME")) return std::string(*cache) + "/tarry";
  if (const auto home = variable("HOME")) return std::string(*home) + "/.cache/tarry";
  return "";
}

std::vector<std::string> read_skipped_passes() {
  std::vector<std::string> names;
  std::istringstream list(std::string(variable("TARRY_SKIP_PASSES").value_or("")));
  for (std::string name; std::getline(list, name, ',');) {
    if (!ir::is_optimization(name)) {
      fail("settings", "TARRY_SKIP_PASSES names \"{}\", which is not a pass that can be skipped",
           name);
    }
    names.push_back(name);
  }
  return names;
}

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

// OpenMP's variable is not Tarry's to refuse, and may be a list.
int read_threads() {
  constexpr int kMost = 1024;
  if (const auto threads = number("TARRY_THREADS", 1, kMost)) return *threads;
  const std::string_view list = variable("OMP_NUM_THREADS").value_or("");
  int threads = 0;
  std::from_chars(list.begin(), list.end(), threads);
  return threads > 0 ? std::min(threads, kMost) : usable_cores();
}

}  // namespace

Settings Settings::from_environment() {
  constexpr int kMaxCount = 1 << 20;
  Settings settings;
  read_place_in_job(settings);
  settings.interface = read_interface();
  settings.host = variable("TARRY_HOST").value_or("");
  settings.force_gloo = read_transport() == "gloo";
  settings.check_replicas = number("TARRY_CHECK_REPLICAS", 0, 1).value_or(0) == 1;
  settings.check_call_sites = number("TARRY_CHECK_CALL_SITES", 0, 1).value_or(0) == 1;
  settings.agreement = number("TARRY_AGREEMENT", 0, 1).value_or(1) == 1;
  settings.eager = number("TARRY_EAGER", 0, 1).value_or(0) == 1;
  settings.verify = number("TARRY_VERIFY", 0, 1).value_or(0) == 1;
  settings.log_level = read_log_level(settings.log_level);
  if (const auto seconds = number("TARRY_TIMEOUT", 0.001, 1e8)) {
    settings.timeout = std::chrono::milliseconds(static_cast<int64_t>(*seconds * 1000));
    settings.has_timeout = true;
  }
  settings.threads = read_threads();
  if (const auto mib = number("TARRY_OVERLAP_MIB", 0, kMaxCount)) {
    settings.overlap_bytes = int64_t{*mib} << 20;
  }
  if (const auto kib = number("TARRY_BUCKET_KIB", 0, kMaxCount)) {
    settings.bucket_bytes = int64_t{*kib} << 10;
  }
  settings.skipped_passes = read_skipped_passes();
  settings.tf32 = number("TARRY_TF32", 0, 1).value_or(0) == 1;
  settings.dump_folder = variable("TARRY_DUMP").value_or("");
  settings.profile = number("TARRY_PROFILE", 0, 1).value_or(0) == 1;
  if (settings.profile && settings.dump_folder.empty()) {
    fail("settings", "TARRY_PROFILE is 1, but TARRY_DUMP names no folder for the times to go to");
  }
  settings.cache_folder = read_cache_folder();
  return settings;
}

}  // namespace tarry::backend
