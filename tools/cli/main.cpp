// The `tarry` program. This file only parses; each subcommand has a file of its own.
#include <CLI/CLI.hpp>

#include "tools/cli/launch.h"

namespace {

constexpr int kWrongCall = 2;

void add_launch(CLI::App& app, int& status) {
  const auto arguments = std::make_shared<tarry::cli::LaunchArguments>();
  CLI::App* launch = app.add_subcommand("launch", "Run a program as the ranks of one job");
  launch->add_option("-n,--ranks", arguments->ranks, "How many ranks to start")
      ->required()
      ->check(CLI::Range(1, 1024));
  launch->add_option("program", arguments->command, "The program and its arguments")->required();
  launch->positionals_at_end();
  launch->footer("Example: tarry launch -n 2 -- ./train --steps 100");
  launch->callback([arguments, &status] { status = tarry::cli::launch(*arguments); });
}

int run(int argc, char** argv) {
  CLI::App app("Tools for programs that use Tarry", "tarry");
  app.set_version_flag("--version", "tarry " TARRY_VERSION);
  app.require_subcommand(1);
  int status = 0;
  add_launch(app, status);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongCall;
  }
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
  }
}
