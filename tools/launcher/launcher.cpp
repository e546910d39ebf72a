#include "tools/launcher/launcher.h"

#include <poll.h>

#include <cstring>
#include <deque>
#include <filesystem>
#include <random>

#include "backend/transport/blame.h"
#include "backend/variables.h"
#include "tools/launcher/cores.h"
#include "tools/launcher/process.h"
#include "tools/launcher/signals.h"

namespace tarry::launcher {
namespace {

using backend::Clock;

// Between SIGTERM and SIGKILL.
constexpr auto kTimeToTerminate = std::chrono::seconds(2);

std::string unique_name() {
  std::random_device entropy;
  return fmt::format("{}-{:08x}{:08x}", getpid(), entropy(), entropy());
}

class Supervisor {
 public:
  explicit Supervisor(const Options& options) : options_(options), exits_(options.ranks) {
    if (options.time_limit) deadline_ = Clock::now() + *options.time_limit;
  }

  Result run() {
    start_ranks();
    while (!is_over()) {
      sleep_until_news();
      while (const std::optional<Signal> signal = signals_.take()) handle(*signal);
      // Signals merge, so they tell only which child of several was first.
      for (int rank = 0; rank < options_.ranks; ++rank) check_exit(rank);
      if (Clock::now() >= deadline_) {
        result_.ran_out_of_time |= phase_ == Phase::kRunning;
        escalate();
      }
    }
    for (Process& process : processes_) process.close_output();
    for (const std::optional<Exit>& exit : exits_) result_.exits.push_back(exit.value());
    if (result_.first_failure) correct_blame();
    return result_;
  }

 private:
  enum class Phase : uint8_t { kRunning, kGrace, kTerminating, kKilled };

  Environment environment_of(int rank) const {
    Environment variables = options_.environment;
    variables["TARRY_LAUNCHER"] = name_;
    if (options_.nodes == 1) variables["TARRY_JOB"] = name_;
    // Several could not agree on a fresh name. Arguments may differ by node, so they are no part.
    if (!backend::variable("TARRY_JOB")) {
      variables.try_emplace("TARRY_JOB", std::filesystem::path(options_.command[0]).filename());
    }
    variables["RANK"] = std::to_string(options_.global_rank(rank));
    variables["WORLD_SIZE"] = std::to_string(options_.nodes * options_.ranks);
    variables["LOCAL_RANK"] = std::to_string(rank);
    variables["LOCAL_WORLD_SIZE"] = std::to_string(options_.ranks);
    if (options_.rank_environments.empty()) return variables;
    Environment own = options_.rank_environments.at(rank);
    own.merge(variables);
    return own;
  }

  void start_ranks() {
    const std::vector<int> cores = allowed_cores();
    for (int rank = 0; rank < options_.ranks; ++rank) {
      ProcessSpec spec{options_.command, environment_of(rank), {}};
      spec.capture_stdout = options_.capture_stdout;
      spec.cores = share_of(cores, rank, options_.ranks);
      spec.keep_stdin = rank == 0;
      processes_.emplace_back(spec, [this, rank](std::string_view line) {
        if (options_.on_line) options_.on_line(rank, line);
      });
    }
  }

  bool all_exited() const {
    return std::find(exits_.begin(), exits_.end(), std::nullopt) == exits_.end();
  }

  // Output that is still open after its rank has gone belongs to a child, which may yet write.
  bool is_over() const {
    const auto is_silent = [](const Process& process) { return process.output() < 0; };
    return all_exited() && (phase_ == Phase::kKilled ||
                            std::all_of(processes_.begin(), processes_.end(), is_silent));
  }

  void sleep_until_news() {
    std::vector<pollfd> watched;
    watched.reserve(processes_.size() + 1);
    for (const Process& process : processes_) watched.push_back({process.output(), POLLIN, 0});
    watched.push_back({signals_.descriptor(), POLLIN, 0});
    poll(watched.data(), watched.size(), backend::milliseconds_until(deadline_));
    for (int rank = 0; rank < options_.ranks; ++rank) {
      if (watched[rank].revents != 0) processes_[rank].read_output();
    }
  }

  void handle(Signal signal) {
    if (signal.number == SIGCHLD) {
      for (int rank = 0; rank < options_.ranks; ++rank) {
        if (processes_[rank].id() == signal.sender) check_exit(rank);
      }
    } else if (signal.number == SIGTSTP) {
      // Ctrl-Z, like Ctrl-C, does not reach other sessions by itself.
      signal_ranks(SIGSTOP);
      raise(SIGSTOP);
      signal_ranks(SIGCONT);
    } else if (signal.number != SIGPIPE || result_.interrupt == 0) {
      if (result_.interrupt == 0) result_.interrupt = signal.number;
      escalate();
    }
  }

  void check_exit(int rank) {
    std::optional<Exit>& exit = exits_[rank];
    if (exit) return;
    exit = processes_[rank].exit();
    if (!exit) return;
    exit->was_stopped = phase_ >= Phase::kTerminating;
    if (phase_ != Phase::kRunning) return;
    if (exit->status != 0) result_.first_failure = rank;
    if (exit->status != 0 || all_exited()) enter(Phase::kGrace, Clock::now() + options_.grace);
  }

  void escalate() {
    if (phase_ < Phase::kTerminating) {
      signal_ranks(SIGTERM);
      signal_ranks(SIGCONT);  // A stopped process would not act on it.
      enter(Phase::kTerminating, Clock::now() + kTimeToTerminate);
    } else {
      signal_ranks(SIGKILL);
      enter(Phase::kKilled, Clock::time_point::max());
    }
  }

  void enter(Phase phase, Clock::time_point deadline) {
    phase_ = phase;
    deadline_ = deadline;
  }

  void signal_ranks(int signal) const {
    for (const Process& process : processes_) process.signal_all(signal);
  }

  // The first rank to exit may only have been the quickest to react. The ranks know better.
  void correct_blame() {
    const std::optional<int> culprit = blame_box_.take();
    if (!culprit || *culprit < 0 || *culprit >= options_.nodes * options_.ranks) return;
    if (*culprit / options_.ranks != options_.node_rank) {
      result_.remote_cause = culprit;
      return;
    }
    const int rank = *culprit % options_.ranks;
    const Exit& exit = result_.exits[rank];
    // A large process can take longer than the grace to dump its core.
    const bool by_launcher = exit.was_stopped && (exit.signal == SIGTERM || exit.signal == SIGKILL);
    if (exit.status != 0 && !by_launcher) result_.first_failure = rank;
  }

  const Options& options_;
  const std::string name_ = unique_name();
  backend::BlameBox blame_box_{name_};
  SignalQueue signals_;
  std::deque<Process> processes_;
  std::vector<std::optional<Exit>> exits_;
  Phase phase_ = Phase::kRunning;
  Clock::time_point deadline_ = Clock::time_point::max();
  Result result_;
};

}  // namespace

std::string describe(const Exit& exit) {
  if (exit.signal == 0) return fmt::format("exited with status {}", exit.status);
  return fmt::format("was killed by signal {} ({})", exit.signal, strsignal(exit.signal));
}

Result launch(const Options& options) {
  if (options.ranks < 1)
    fail("launch", "{} ranks were asked for, but a job needs one", options.ranks);
  if (options.node_rank < 0 || options.node_rank >= options.nodes) {
    fail("launch", "there is no node {} in a job of {} nodes", options.node_rank, options.nodes);
  }
  if (options.command.empty()) fail("launch", "there is no program to run");
  return Supervisor(options).run();
}

}  // namespace tarry::launcher
