// Dumps for the `tarry` program to explain (docs/cli.md). TARRY_DUMP=FOLDER makes one of a whole
// run. These calls make one of a part, and neither flushes nor waits for work.
//
//   tarry::start_dump("slow_steps", /*profile=*/true);
//   for (int i = 0; i < 20; ++i) train_step();
//   tarry::synchronize();
//   tarry::stop_dump();
#pragma once

#include <string>

namespace tarry {

// Writes all that this process flushes from now on to FOLDER/rank-N.tarry, in place of any such
// file. With `profile`, it times each step. Throws if a dump is under way or cannot be written.
void start_dump(const std::string& folder, bool profile = false);

// Completes the file, as exit would. Does nothing if no dump is under way.
void stop_dump();

}  // namespace tarry
