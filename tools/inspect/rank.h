// One rank's dump, with what every command needs to know of it.
#pragma once

#include <tarry/error.h>

#include "tools/inspect/console.h"

namespace tarry::inspect {

// What makes the program exit with 2. Its message is one line.
template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... arguments) {
  throw Error(fmt::format(format, std::forward<Args>(arguments)...));
}

inline bool is_optimizers(const Call& call) { return call.name.ends_with("::step"); }

// The flushes that the rank's main loop makes in one turn.
struct SteadyStep {
  struct Part {
    int32_t flush;
    int64_t count;
  };
  std::vector<Part> parts;
  int64_t repeats = 0;
};

struct Rank {
  Rank(std::string file_name, ir::dump::Dump contents);

  int number() const { return dump.header.rank; }
  // Throws unless all its plans are. Only `check` takes a rank without asking.
  void require_legal() const;
  // The flush that ran this plan most often. Throws if there is no such plan.
  int32_t usual_flush(int32_t plan) const;

  // The loop is the one around a flush that repeats: an optimizer's, or else the costliest that
  // communicates.
  SteadyStep steady_step() const;
  // That, or else one run of each of the plans that the user asked for.
  SteadyStep step_of(const std::vector<int>& plans) const;

  std::string file;
  ir::dump::Dump dump;
  std::vector<int64_t> flush_runs;
  std::vector<int64_t> plan_runs;

 private:
  std::vector<int32_t> usual_flushes_;
};

}  // namespace tarry::inspect
