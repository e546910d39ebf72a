// What a reader accepts, every command must be able to work on.
#pragma once

#include <algorithm>

#include "tests/fuzz/entry.h"
#include "tools/inspect/commands.h"

namespace tarry {

// One for each input, which leaves the fuzzer time for the reader.
inline void run_a_command(const inspect::Input& input, size_t choice) {
  constexpr size_t kCommands = 10;
  const size_t variant = choice / kCommands;
  inspect::Console console{.wants_json = variant % 2 == 1};
  const inspect::Rank& rank = input.ranks[0];
  const std::string pass(ir::passes()[variant % ir::passes().size()].name);
  if (choice % kCommands != 0) rank.require_legal();
  switch (choice % kCommands) {
    case 0: inspect::check(input, console); break;
    case 1: inspect::show(input, {.with_memory = true}, console); break;
    case 2: inspect::show(input, {.stage = pass}, console); break;
    case 3: inspect::stats(input, {}, console); break;
    case 4: inspect::explain(input, {}, console); break;
    case 5: inspect::diff({rank, {0}}, {rank}, variant % 3 == 0, console); break;
    case 6: inspect::opt(input, {.passes = {pass, "schedule", pass}}, console); break;
    case 7:
      inspect::simulate(input, {.ranks = 1024, .planning = {.bucket_kib = 1}}, console);
      break;
    case 8: inspect::view_as_page(input, {}, console); break;
    default:
      inspect::view_as_dot(input, {}, true, console);
      inspect::view_as_trace(input, {}, console);
  }
  require(
      std::ranges::none_of(console.text, [](uint8_t byte) { return byte < ' ' && byte != '\n'; }));
}

}  // namespace tarry
