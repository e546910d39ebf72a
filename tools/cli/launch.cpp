#include "tools/cli/launch.h"

#include <cstdio>
#include <cstring>

#include <tarry/error.h>

#include "backend/transport/tcp_socket.h"
#include "backend/transport/wording.h"
#include "backend/variables.h"

namespace tarry::cli {
namespace {

// In one write, so that it does not mix with the ranks' stdout on a terminal.
void print_line(std::string line) {
  line += '\n';
  std::fwrite(line.data(), 1, line.size(), stderr);
}

// Programs that use c10d expect both variables, as torchrun sets them. Returns what holds the port.
backend::FileDescriptor name_master(launcher::Options& options) {
  constexpr const char* kLoopback = "127.0.0.1";
  launcher::Environment& variables = options.environment;
  variables.try_emplace("MASTER_ADDR", kLoopback);
  if (variables.contains("MASTER_PORT") || backend::variable("MASTER_PORT")) return {};
  variables["MASTER_PORT"] = "29500";
  if (options.nodes > 1) return {};
  try {
    backend::FileDescriptor holder = backend::bind_tcp({kLoopback, 0});
    variables["MASTER_PORT"] = std::to_string(backend::local_endpoint(holder).port);
    return holder;
  } catch (const Error&) {
    return {};  // Without a loopback interface the port is only a name.
  }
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
  const backend::FileDescriptor port = name_master(options);
  try {
    return report(options, launcher::launch(options));
  } catch (const launcher::CannotRun& error) {
    print_line(error.what());
    return error.is_missing ? 127 : 126;
  }
}

}  // namespace tarry::cli
