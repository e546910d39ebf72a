#include "tools/cli/launch.h"

#include <cstdio>
#include <cstring>

#include "backend/transport/wording.h"

namespace tarry::cli {
namespace {

// In one write, so that it does not mix with the ranks' stdout on a terminal.
void print_line(std::string line) {
  line += '\n';
  std::fwrite(line.data(), 1, line.size(), stderr);
}

int report(const launcher::Options& options, const launcher::Result& result) {
  std::vector<int> stopped;
  for (int rank = 0; rank < options.ranks; ++rank) {
    if (result.exits[rank].was_stopped) stopped.push_back(options.global_rank(rank));
  }
  const std::string ending = stopped.empty() ? "" : "; stopped " + backend::name_ranks(stopped);

  if (result.first_failure) {
    const launcher::Exit& exit = result.exits[*result.first_failure];
    const int rank = options.global_rank(*result.first_failure);
    const std::string cause =
        result.remote_cause
            ? fmt::format("the cause lies with rank {}, on node {}; here rank {}",
                          *result.remote_cause, *result.remote_cause / options.ranks, rank)
            : fmt::format("rank {} failed first: it", rank);
    print_line(fmt::format("[launch] {} {}{}", cause, launcher::describe(exit), ending));
    return exit.status;
  }
  if (result.interrupt != 0) {
    print_line(fmt::format("[launch] received signal {} ({}){}", result.interrupt,
                           strsignal(result.interrupt), ending));
    return 128 + result.interrupt;
  }
  return 0;
}

}  // namespace

int launch(launcher::Options options) {
  options.on_line = [&options](int rank, std::string_view line) {
    print_line(fmt::format("[rank {}] {}", options.global_rank(rank), line));
  };
  try {
    return report(options, launcher::launch(options));
  } catch (const launcher::CannotRun& error) {
    print_line(error.what());
    return error.is_missing ? 127 : 126;
  }
}

}  // namespace tarry::cli
