// What a dump costs a steady step, with and without its profile.
//
//   TARRY_THREADS=1 tarry launch -n 2 -- dump_cost deep-mlp 40 FOLDER
//
// Spells of the three kinds take turns, so that a busy machine slows all of them.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstring>

#include "tools/benchmarks/workloads.h"

namespace {

namespace dist = tarry::distributed;
using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

enum Mode { kOff, kDump, kProfile, kModes };

// A dump's first steps write its plans, which a run does only once.
constexpr Milliseconds kWarmUp{250};
constexpr Milliseconds kSpell{600};

class Trainer {
 public:
  explicit Trainer(const std::string& workload) : workload_(bench::make_workload(workload)) {
    time_steps(3);
    // Ranks must take the same number of steps.
    step_ = Milliseconds(
        dist::all_reduce(tarry::tensor(time_steps(5)), dist::ReduceOp::AVG).item<double>());
  }

  double time_spell(Mode mode, const std::string& folder) {
    if (mode != kOff) tarry::start_dump(folder, mode == kProfile);
    time_steps(1 + static_cast<int>(kWarmUp / step_));
    const double milliseconds = time_steps(1 + static_cast<int>(kSpell / step_));
    tarry::stop_dump();
    return milliseconds;
  }

 private:
  double time_steps(int steps) {
    const Clock::time_point start = Clock::now();
    for (int i = 0; i < steps; ++i) {
      optimizer_.zero_grad();
      workload_.loss(ddp_(workload_.inputs), workload_.targets).backward();
      optimizer_.step();
    }
    tarry::synchronize();
    return Milliseconds(Clock::now() - start).count() / steps;
  }

  bench::Workload workload_;
  dist::DistributedDataParallel<tarry::nn::SequentialImpl> ddp_{workload_.model};
  tarry::optim::AdamW optimizer_{workload_.model->parameters(), 1e-4};
  Milliseconds step_{};
};

void compare(const std::string& workload, int rounds, const std::string& folder) {
  Trainer trainer(workload);
  std::vector<double> plain, ratios[kModes];
  for (int round = 0; round < rounds; ++round) {
    double times[kModes];
    for (int turn = 0; turn < kModes; ++turn) {
      const auto mode = static_cast<Mode>((round + turn) % kModes);
      times[mode] = trainer.time_spell(mode, folder);
    }
    plain.push_back(times[kOff]);
    for (const Mode mode : {kDump, kProfile}) ratios[mode].push_back(times[mode] / times[kOff]);
  }
  if (dist::ProcessGroup().rank() != 0) return;
  for (const Mode mode : {kDump, kProfile}) {
    std::ranges::sort(ratios[mode]);
    fmt::print(
        "{}, {:.1f} ms a step: with a {}, {:.3f} times as long (quartiles {:.3f} and {:.3f})\n",
        workload, bench::median(plain), mode == kDump ? "dump" : "profile",
        bench::median(ratios[mode]), ratios[mode][rounds / 4], ratios[mode][rounds * 3 / 4]);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  int rounds = 0;
  if (argc == 4) std::from_chars(argv[2], argv[2] + std::strlen(argv[2]), rounds);
  if (rounds < 1) {
    std::fputs("usage: dump_cost deep-mlp|gpt-small|gpt2|wide-mlp ROUNDS FOLDER\n", stderr);
    return 2;
  }
  tarry::manual_seed(dist::init_process_group().rank());
  compare(argv[1], rounds, argv[3]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
