// The commands that answer questions about a dump. docs/cli.md shows each at work.
//
// They write to the console, and throw an Error for a wrong call. All but check() need ranks whose
// plans are legal.
#pragma once

#include "tools/inspect/input.h"

namespace tarry::inspect {

using Plans = std::vector<int>;  // If empty, the command chooses.

struct ShowOptions {
  Plans plans = {};
  std::string stage = "planned";  // Or "recorded", or the name of a pass.
  bool collectives_only = false;
  bool with_memory = false;
};
void show(const Input& input, const ShowOptions& options, Console& console);

void stats(const Input& input, const Plans& plans, Console& console);

struct ExplainOptions {
  Plans plans = {};
  std::string topic = {};  // If empty, the first few answers on each.
  std::string line = {};   // "train.cpp:41", or all of "train.cpp".
};
std::vector<std::string> explain_topics();
void explain(const Input& input, const ExplainOptions& options, Console& console);

// Returns whether all is well.
bool check(const Input& input, Console& console);

struct DiffSide {
  const Rank& rank;
  Plans plans = {};
};
void diff(const DiffSide& before, const DiffSide& after, bool as_planned, Console& console);

// In place of those with which a plan was made.
struct PlanningOptions {
  std::optional<int64_t> bucket_kib = {};
  std::optional<int64_t> overlap_mib = {};

  ir::CompileOptions over(ir::CompileOptions options) const {
    if (bucket_kib) options.forced_bucket_bytes = *bucket_kib << 10;
    if (overlap_mib) options.overlap_bytes = *overlap_mib << 20;
    options.verify = true;
    return options;
  }
};

struct OptOptions {
  Plans plans = {};
  std::vector<std::string> passes = {};  // If empty, all of them.
  PlanningOptions planning = {};
  bool prints_each = false;
};
void opt(const Input& input, const OptOptions& options, Console& console);

struct SimulateOptions {
  Plans plans = {};
  std::string bandwidth = {};  // With a unit, as "2Gbit/s" or "25GB/s".
  std::string latency = {};    // As "120us".
  std::optional<int> ranks = {};
  std::optional<int> group = {};  // That is to have so many.
  PlanningOptions planning = {};
};
void simulate(const Input& input, const SimulateOptions& options, Console& console);

void view_as_page(const Input& input, const Plans& plans, Console& console);
void view_as_dot(const Input& input, const Plans& plans, bool as_planned, Console& console);
void view_as_trace(const Input& input, const Plans& plans, Console& console);

}  // namespace tarry::inspect
