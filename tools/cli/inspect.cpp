#include "tools/cli/inspect.h"

#include <unistd.h>
#include <CLI/CLI.hpp>

#include <cstring>
#include <deque>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "backend/variables.h"
#include "ir/dump/printable.h"
#include "tools/inspect/commands.h"

namespace tarry::cli {
namespace {

using inspect::Console;
using inspect::Input;
using inspect::kAllRanks;
using inspect::refuse;

constexpr int kFinding = 1;

void write_out(const std::string& text, const std::string& path) {
  std::ofstream file;
  if (path != "-") file.open(path, std::ios::binary);
  std::ostream& out = path == "-" ? std::cout : file;
  if (out.write(text.data(), std::ssize(text)).flush()) return;
  refuse("cannot write {}: {}", path == "-" ? "the output" : ir::dump::printable(path),
         std::strerror(errno));
}

// What all have in common: an input, a choice of ranks and plans, and a way to fail.
class Command {
 public:
  Command(CLI::App& app, const std::string& name, const std::string& question,
          const std::string& example, int& status)
      : options(*app.add_subcommand(name, question)), status_(status) {
    options.add_option("input", path, "A dump's folder, one of its files, or a graph in text")
        ->required();
    options.footer("Example: tarry " + name + " " + example);
  }

  Command& with_ranks(const std::string& help) {
    add_numbers("--rank", ranks, help);
    return *this;
  }
  Command& with_plans(const std::string& help) {
    add_numbers("--plan", plans, help);
    return *this;
  }
  Command& with_json() {
    options.add_flag("--json", console.wants_json, "Print JSON");
    return *this;
  }
  void add_planning(inspect::PlanningOptions& planning) {
    options.add_option("--bucket-kib", planning.bucket_kib, "Plan with buckets of this size")
        ->check(CLI::Range(0, 1 << 30));
    options
        .add_option("--overlap-mib", planning.overlap_mib, "Plan with this much memory for overlap")
        ->check(CLI::Range(0, 1 << 30));
  }
  void add_stage(std::string& stage, const std::string& help) {
    options.add_option("--stage", stage, help)->check(CLI::IsMember({"recorded", "planned"}));
  }

  Input load_any(const std::string& from, const std::vector<int>& wanted, size_t count) const {
    Input input = inspect::load(from, wanted, count);
    for (const std::string& warning : input.warnings) say(warning);
    return input;
  }
  Input load(const std::string& from, const std::vector<int>& wanted, size_t count) const {
    Input input = load_any(from, wanted, count);
    for (const inspect::Rank& rank : input.ranks) rank.require_legal();
    return input;
  }
  // Ranks need not have equally many plans, so those that lack a chosen one are left out.
  Input load(size_t count) const {
    Input input = load(path, ranks, count);
    const auto lacks_plan = [&](const inspect::Rank& rank) {
      return std::ranges::any_of(plans,
                                 [&](int plan) { return plan >= std::ssize(rank.dump.plans); });
    };
    if (ranks.empty() && !std::ranges::all_of(input.ranks, lacks_plan))
      std::erase_if(input.ranks, lacks_plan);
    return input;
  }
  Input load_one_rank() const {
    if (ranks.size() > 1) refuse("--rank takes one rank here");
    return load(1);
  }

  void on_call(std::function<void()> action) {
    options.callback([this, action = std::move(action)] {
      console.has_colour = isatty(STDOUT_FILENO) != 0 && !backend::variable("NO_COLOR") &&
                           backend::variable("TERM") != "dumb";
      try {
        action();
        write_out(console.text, output);
      } catch (const std::exception& error) {
        say(error.what());
        status_ = kWrongCall;
      }
    });
  }

  CLI::App& options;
  std::string path;
  std::vector<int> ranks;
  inspect::Plans plans;
  Console console;
  std::string output = "-";

 private:
  void add_numbers(const std::string& name, std::vector<int>& numbers, const std::string& help) {
    options.add_option(name, numbers, help)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("N,...");
  }
  void say(const std::string& line) const {
    std::fprintf(stderr, "tarry %s: %s\n", options.get_name().c_str(), line.c_str());
  }

  int& status_;
};

std::string format_for(const std::filesystem::path& output) {
  const std::string ending = output.extension();
  if (ending.empty() || ending == ".html" || ending == ".htm") return "html";
  if (ending == ".dot" || ending == ".gv") return "dot";
  if (ending == ".json") return "perfetto";
  refuse("it writes .html, .dot or .json, not {}; or name a --format", ir::dump::printable(ending));
}

constexpr char kFirstRank[] = "By default the first";
constexpr char kEveryRank[] = "By default all";
constexpr char kSteadyStep[] = "By default those of the steady step";

class Inspections {
 public:
  Inspections(CLI::App& app, int& status) : app_(app), status_(status) {
    add_show();
    add_stats();
    add_explain();
    add_check();
    add_diff();
    add_opt();
    add_view();
    add_simulate();
  }

 private:
  Command& add(const std::string& name, const std::string& question, const std::string& example) {
    return commands_.emplace_back(app_, name, question, example, status_);
  }

  void add_show() {
    Command& command =
        add("show", "What was recorded, and what will run?", "dump --plan 2 --collectives")
            .with_ranks(kFirstRank)
            .with_plans("By default all")
            .with_json();
    command.options.add_option("--stage", show_.stage,
                               "recorded, planned (the default), or a pass's name");
    command.options.add_flag("--collectives", show_.collectives_only, "Leave out the kernels");
    command.options.add_flag("--memory", show_.with_memory,
                             "List a plan's blocks, and the values in each");
    command.on_call([&] {
      if (show_.with_memory && (show_.stage != "planned" || command.console.wants_json)) {
        refuse("--memory is for the planned stage, as text");
      }
      show_.plans = command.plans;
      inspect::show(command.load(1), show_, command.console);
    });
  }

  void add_stats() {
    Command& command =
        add("stats", "How many ops, launches and bytes, and how much is exposed?", "dump --rank 1")
            .with_ranks(kEveryRank)
            .with_plans("Those to list; by default all")
            .with_json();
    command.on_call(
        [&] { inspect::stats(command.load(kAllRanks), command.plans, command.console); });
  }

  void add_explain() {
    Command& command =
        add("explain", "Why does it flush, compile, wait or move data where it does?",
            "dump flushes --line train.cpp:41")
            .with_ranks(kFirstRank)
            .with_plans(kSteadyStep)
            .with_json();
    command.options.add_option("topic", explain_.topic, "By default the first few answers on each")
        ->check(CLI::IsMember(inspect::explain_topics()));
    command.options.add_option("--line", explain_.line,
                               "Only what concerns FILE or FILE:LINE, in any plan");
    command.on_call([&] {
      explain_.plans = command.plans;
      inspect::explain(command.load(1), explain_, command.console);
    });
  }

  void add_check() {
    Command& command =
        add("check", "Is each plan legal, and do the ranks match? Exits with 1 if not", "dump")
            .with_ranks(kEveryRank)
            .with_json();
    command.on_call([&] {
      const Input input = command.load_any(command.path, command.ranks, kAllRanks);
      if (!inspect::check(input, command.console)) status_ = kFinding;
    });
  }

  void add_diff() {
    Command& command =
        add("diff", "What changed between two ranks, plans or runs?", "dump --plan 2,3")
            .with_ranks("One for both sides, or one for each")
            .with_plans("Likewise; by default the steady step")
            .with_json();
    command.options.add_option("other", other_path_,
                               "A second input. Without it, ranks or plans of the first");
    command.add_stage(diff_stage_, "By default recorded");
    command.on_call([&] { diff(command); });
  }

  void diff(Command& command) const {
    if (command.ranks.size() > 2 || command.plans.size() > 2)
      refuse("--rank and --plan take one or two numbers");
    const auto on_side = [](const std::vector<int>& given, bool is_second) {
      return given.empty() ? given : std::vector{is_second ? given.back() : given.front()};
    };
    const auto compare = [&](const inspect::Rank& before, const inspect::Rank& after) {
      inspect::diff({before, on_side(command.plans, false)}, {after, on_side(command.plans, true)},
                    diff_stage_ == "planned", command.console);
    };
    if (!other_path_.empty() || command.ranks.size() == 2) {
      const Input before = command.load(command.path, on_side(command.ranks, false), 1);
      const Input after = command.load(other_path_.empty() ? command.path : other_path_,
                                       on_side(command.ranks, true), 1);
      return compare(before.ranks[0], after.ranks[0]);
    }
    const Input input = command.load(command.plans.size() == 2 ? 1 : 2);
    if (command.plans.size() < 2 && input.ranks.size() < 2) {
      refuse("there is only one side; give a second input, --rank A,B or --plan A,B");
    }
    compare(input.ranks.front(), input.ranks.back());
  }

  void add_opt() {
    std::string names;
    for (const ir::Pass& pass : ir::passes()) names += fmt::format(" {}", pass.name);
    Command& command = add("opt", "What do these passes do to this graph?",
                           "graph.txt --passes bucket_collectives,schedule --bucket-kib 64")
                           .with_ranks(kFirstRank)
                           .with_plans(kSteadyStep)
                           .with_json();
    command.options.add_option("--passes", opt_.passes, "In order; by default all of" + names)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("NAME,...");
    command.options.add_flag("--each", opt_.prints_each,
                             "Print the graph after each pass that changes it");
    command.add_planning(opt_.planning);
    command.on_call([&] {
      opt_.plans = command.plans;
      inspect::opt(command.load_one_rank(), opt_, command.console);
    });
  }

  void add_view() {
    Command& command =
        add("view", "Draw it: an offline page, a Graphviz graph or a Perfetto trace",
            "dump -o step.html")
            .with_ranks("By default the first eight, or for dot the first")
            .with_plans("By default those of the steady step, and on a page the rest too");
    command.options.add_option("-o,--output", view_output_,
                               "A file, or - for standard output; by default tarry.html");
    command.options
        .add_option("--format", view_format_, "By default as the file ends: .html, .dot or .json")
        ->check(CLI::IsMember({"html", "dot", "perfetto"}));
    command.add_stage(view_stage_, "For dot; by default planned");
    command.on_call([&] { view(command); });
  }

  void view(Command& command) const {
    constexpr size_t kRanks = 8;
    const std::string format = view_format_.empty() ? format_for(view_output_) : view_format_;
    if (format != "dot" && !view_stage_.empty())
      refuse("--stage is for dot; the others show the plan");
    command.output = !view_output_.empty() ? view_output_ : format == "html" ? "tarry.html" : "-";
    std::error_code unknown;
    if (std::filesystem::equivalent(command.path, command.output, unknown))
      refuse("the output would replace the input");

    if (format == "dot") {
      inspect::view_as_dot(command.load_one_rank(), command.plans, view_stage_ != "recorded",
                           command.console);
    } else {
      (format == "html" ? inspect::view_as_page : inspect::view_as_trace)(
          command.load(kRanks), command.plans, command.console);
    }
    if (command.output == "-") return;
    write_out(std::exchange(command.console.text, ""), command.output);
    command.console.line("Wrote {}", ir::dump::printable(std::exchange(command.output, "-")));
  }

  void add_simulate() {
    Command& command =
        add("simulate", "What would a step cost on another link, or with more ranks?",
            "dump --bandwidth 25Gbit/s --latency 30us --ranks 1024")
            .with_ranks(kFirstRank)
            .with_plans(kSteadyStep)
            .with_json();
    CLI::App& options = command.options;
    options.add_option("--bandwidth", simulate_.bandwidth,
                       "Each way, in Mbit/s, Gbit/s, MB/s or GB/s");
    options.add_option("--latency", simulate_.latency, "Of one message, in ns, us, ms or s");
    CLI::Option* ranks =
        options.add_option("--ranks", simulate_.ranks, "The size of the data-parallel group")
            ->check(CLI::Range(1, 1 << 20));
    options.add_option("--group", simulate_.group, "Which group that is; by default the busiest")
        ->needs(ranks);
    command.add_planning(simulate_.planning);
    command.on_call([&] {
      simulate_.plans = command.plans;
      inspect::simulate(command.load_one_rank(), simulate_, command.console);
    });
  }

  CLI::App& app_;
  int& status_;
  std::deque<Command> commands_;
  inspect::ShowOptions show_;
  inspect::ExplainOptions explain_;
  inspect::OptOptions opt_;
  inspect::SimulateOptions simulate_;
  std::string other_path_, diff_stage_;
  std::string view_output_, view_format_, view_stage_;
};

}  // namespace

std::shared_ptr<void> add_inspections(CLI::App& app, int& status) {
  return std::make_shared<Inspections>(app, status);
}

}  // namespace tarry::cli
