// The `tarry` program. This file only parses; the subcommands are in files of their own.
#include <CLI/CLI.hpp>

#include <filesystem>

#include "tools/cli/inspect.h"
#include "tools/cli/launch.h"

namespace {

using Words = std::vector<std::string>;

// The words at the end of the command line that `option` took, as they were typed. Its own results
// will not do: CLI11 splits a word such as "[2,3]" into a list.
Words words_taken(const CLI::App& command, const CLI::Option* option, const Words& words) {
  const auto count = std::count(command.parse_order().begin(), command.parse_order().end(), option);
  return {words.end() - count, words.end()};
}

// Adds the options that place this node in a job, under torchrun's names.
void add_node_options(CLI::App& launch, tarry::launcher::Options& options) {
  launch
      .add_option("-n,--ranks,--nproc-per-node,--nproc_per_node", options.ranks,
                  "How many ranks to start on this node")
      ->required()
      ->check(CLI::Range(1, 1024));
  launch.add_option("--nnodes", options.nodes, "How many nodes the job has")
      ->check(CLI::Range(1, 1024));
  launch.add_option("--node-rank,--node_rank", options.node_rank, "Which of them this is, from 0")
      ->check(CLI::Range(0, 1023));
  launch
      .add_option_function<std::string>(
          "--master-addr,--master_addr",
          [&](const std::string& address) { options.environment["MASTER_ADDR"] = address; },
          "The address of node 0")
      ->envname("MASTER_ADDR");
  launch
      .add_option_function<int>(
          "--master-port,--master_port",
          [&](int port) { options.environment["MASTER_PORT"] = std::to_string(port); },
          "A free port on it; by default MASTER_PORT, or else 29500, or on one node any")
      ->check(CLI::Range(1, 65535));
  launch.add_option_function<std::string>(
      "--job,--rdzv-id,--rdzv_id",
      [&](const std::string& name) { options.environment["TARRY_JOB"] = name; },
      "A name that keeps other jobs' nodes out; by default TARRY_JOB, or else the program's");
}

void add_dump_options(CLI::App& launch, tarry::launcher::Environment& environment) {
  const auto set_folder = [&](const std::string& folder) {
    if (folder.empty()) throw CLI::ValidationError("--dump", "takes a folder");
    environment["TARRY_DUMP"] = std::filesystem::absolute(folder);
  };
  CLI::Option* dump = launch
                          .add_option_function<std::string>("--dump", set_folder,
                                                            "Write each rank's dump to this folder")
                          ->envname("TARRY_DUMP");
  launch
      .add_flag_callback(
          "--profile", [&] { environment["TARRY_PROFILE"] = "1"; },
          "Measure each step's times for the dump")
      ->needs(dump);
}

void check_nodes(const tarry::launcher::Options& options) {
  if (options.node_rank >= options.nodes) {
    throw CLI::ValidationError("--node-rank", "must be less than --nnodes");
  }
  if (options.nodes > 1 && !options.environment.contains("MASTER_ADDR")) {
    throw CLI::RequiresError("--nnodes", "--master-addr");
  }
}

void add_launch(CLI::App& app, const Words& words, int& status) {
  CLI::App* launch = app.add_subcommand("launch", "Run a program as the ranks of one job");
  const auto options = std::make_shared<tarry::launcher::Options>();
  add_node_options(*launch, *options);
  add_dump_options(*launch, options->environment);
  const CLI::Option* program = launch->add_option("program", "The program and its arguments")
                                   ->required()
                                   ->expected(-1)
                                   ->allow_extra_args()
                                   ->take_all();
  launch->positionals_at_end();
  launch->footer("Example: tarry launch -n 2 -- ./train --steps 100");
  launch->callback([=, &words, &status] {
    check_nodes(*options);
    options->command = words_taken(*launch, program, words);
    status = tarry::cli::launch(*options);
  });
}

int run(int argc, char** argv) {
  CLI::App app("Tools for programs that use Tarry", "tarry");
  app.set_version_flag("--version", "tarry " TARRY_VERSION);
  app.require_subcommand(0, 1);  // A minimum of one would hide the name of a mistyped subcommand.
  int status = 0;
  const Words words(argv, argv + argc);
  add_launch(app, words, status);
  const auto inspections = tarry::cli::add_inspections(app, status);
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) throw CLI::RequiredError::Subcommand(1);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : tarry::cli::kWrongCall;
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
