#include "tools/cli/launch.h"

#include <cstdio>
#include <cstring>

#include "backend/transport/wording.h"
#include "tools/launcher/launcher.h"

namespace tarry::cli {
namespace {

// In one write, so that it does not mix with the ranks' stdout on a terminal.
void print_line(std::string line) {
  line += '\n';
  std::fwrite(line.data(), 1, line.size(), stderr);
}

int report(const launcher::Result& result) {
  std::vector<int> stopped;
  for (size_t rank = 0; rank < result.exits.size(); ++rank) {
    if (result.exits[rank].was_stopped) stopped.push_back(static_cast<int>(rank));
  }
  const std::string ending = stopped.empty() ? "" : "; stopped " + backend::name_ranks(stopped);

  if (result.first_failure) {
    const launcher::Exit& exit = result.exits[*result.first_failure];
    print_line(fmt::format("[launch] rank {} failed first: it {}{}", *result.first_failure,
                           launcher::describe(exit), ending));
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

int launch(int ranks, const std::vector<std::string>& command) {
  launcher::Options options{.ranks = ranks, .command = command};
  options.on_line = [](int rank, std::string_view line) {
    print_line(fmt::format("[rank {}] {}", rank, line));
  };
  try {
    return report(launcher::launch(options));
  } catch (const launcher::CannotRun& error) {
    print_line(error.what());
    return error.is_missing ? 127 : 126;
  }
}

}  // namespace tarry::cli
