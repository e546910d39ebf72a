// Runs a program as this node's ranks of one job, and leaves no process behind. Ranks are numbered
// within the node, unless it says otherwise.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tarry/error.h>

namespace tarry::launcher {

using Environment = std::map<std::string, std::string>;

struct Options {
  int ranks = 1;
  std::vector<std::string> command = {};
  Environment environment = {};                     // Laid over this process's own.
  std::vector<Environment> rank_environments = {};  // By rank, if any. Laid over all else.

  // Every node has as many ranks. Several need MASTER_ADDR in the environment.
  int nodes = 1;
  int node_rank = 0;

  // Gets each line of a rank's stderr, without its newline.
  std::function<void(int rank, std::string_view line)> on_line = {};
  bool capture_stdout = false;  // Send stdout to `on_line` too, instead of passing it through.

  // How long ranks have to report their own errors after a failure, before they are stopped.
  std::chrono::milliseconds grace = std::chrono::seconds(2);
  std::optional<std::chrono::milliseconds> time_limit = {};

  // The number of one of this node's ranks in the whole job.
  int global_rank(int rank) const { return node_rank * ranks + rank; }
};

struct Exit {
  int status = 0;            // As a shell gives it: 128 + the signal if there was one.
  int signal = 0;            // What killed the rank, or 0.
  bool was_stopped = false;  // It was still running when the launcher stopped the job.
};

// "exited with status 3", or "was killed by signal 11 (Segmentation fault)".
std::string describe(const Exit& exit);

struct Result {
  std::vector<Exit> exits;
  std::optional<int> first_failure;  // The rank that brought the job down, if one did.
  std::optional<int> remote_cause;   // The global rank on another node that made it fail, if any.
  int interrupt = 0;                 // The signal that told the launcher to stop the job, or 0.
  bool ran_out_of_time = false;
};

class CannotRun : public Error {
 public:
  CannotRun(const std::string& message, bool is_missing) : Error(message), is_missing(is_missing) {}

  bool is_missing;  // Rather than there, but not executable.
};

// Blocks until the job is over. It handles this process's signals meanwhile, so only one call may
// be under way at a time.
Result launch(const Options& options);

}  // namespace tarry::launcher
