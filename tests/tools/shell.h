// Runs the `tarry` program as a user would.
#pragma once

#include <gmock/gmock.h>

#include "tools/launcher/launcher.h"

namespace tarry {

struct Transcript {
  int status = 0;
  std::vector<std::string> lines;  // Of stdout and stderr.
};

// Scripts run in an empty folder. `gone PID...` waits until those processes have died.
inline constexpr char kPreamble[] = R"sh(
  cd "$(mktemp -d)" && trap 'rm -r "$PWD"' EXIT
  tarry() { "$TARRY" "$@"; }
  await() { for file; do until [ -s "$file" ]; do sleep 0.01; done; done; }
  in_state() { grep -qs "^State:.[$1]" "/proc/$2/status"; }
  gone() { for pid; do while in_state RSDT "$pid"; do sleep 0.01; done; done; echo gone; }
)sh";

inline Transcript shell(const std::string& script) {
  Transcript transcript;
  const launcher::Result result = launcher::launch({
      .command = {"sh", "-c", kPreamble + script},
      .environment = {{"TARRY", TARRY_PROGRAM}, {"TESTS", TESTS_FOLDER}, {"LC_ALL", "C"}},
      .on_line = [&](int, std::string_view line) { transcript.lines.emplace_back(line); },
      .capture_stdout = true,
      .time_limit = std::chrono::minutes(1),
  });
  EXPECT_FALSE(result.ran_out_of_time);
  transcript.status = result.exits[0].status;
  return transcript;
}

}  // namespace tarry
