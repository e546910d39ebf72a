// What it costs when rank 0 alone reads the loss between forward and backward on every step.
//
//   TARRY_THREADS=1 tarry launch -n 2 -- read_cost gpt-small 20
//
// Spells of steps with and without the read take turns, so that a busy machine slows both. Steps
// run back to back within a spell, and nothing else reads.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstring>

#include "tools/benchmarks/workloads.h"

namespace {

namespace dist = tarry::distributed;
using tarry::Tensor;

// A rank that does not read starts a spell by recording three steps ahead, and the reader waits for
// it. A training run pays that once, so a spell must be long enough for it not to count much.
constexpr int kStepsInASpell = 40;

struct Spell {
  double step_ms = 0;
  double launches = 0;  // In a step.
};

class Trainer {
 public:
  Trainer(const std::string& workload, bool is_by_hand)
      : workload_(bench::make_workload(workload)), is_by_hand_(is_by_hand) {}

  Spell time_spell(bool reads) {
    dist::barrier();
    tarry::synchronize();  // So that the barrier's launch has been counted.
    const int64_t launches = tarry::stats().launches;
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kStepsInASpell; ++i) step(reads);
    tarry::synchronize();
    const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
    return {took.count() / kStepsInASpell,
            static_cast<double>(tarry::stats().launches - launches) / kStepsInASpell};
  }

 private:
  void step(bool reads) {
    optimizer_.zero_grad();
    const Tensor outputs = is_by_hand_ ? workload_.model(workload_.inputs) : ddp_(workload_.inputs);
    const Tensor loss = workload_.loss(outputs, workload_.targets);
    if (reads && dist::ProcessGroup().rank() == 0) loss.item();
    loss.backward();
    if (is_by_hand_) {
      for (const Tensor& each : parameters_) dist::all_reduce_(each.grad(), dist::ReduceOp::AVG);
    }
    optimizer_.step();
  }

  bench::Workload workload_;
  bool is_by_hand_;
  std::vector<Tensor> parameters_ = workload_.model->parameters();
  dist::DistributedDataParallel<tarry::nn::SequentialImpl> ddp_{workload_.model};
  tarry::optim::AdamW optimizer_{parameters_, 1e-4};
};

void compare(const std::string& workload, bool is_by_hand, int rounds) {
  Trainer trainer(workload, is_by_hand);
  Spell without = trainer.time_spell(false);  // These two compile the plans.
  Spell with = trainer.time_spell(true);
  std::vector<double> times, ratios;
  for (int round = 0; round < rounds; ++round) {
    for (const bool reads : {round % 2 == 0, round % 2 == 1}) {
      (reads ? with : without) = trainer.time_spell(reads);
    }
    times.push_back(without.step_ms);
    ratios.push_back(with.step_ms / without.step_ms);
  }
  if (dist::ProcessGroup().rank() != 0) return;
  std::sort(ratios.begin(), ratios.end());
  fmt::print(
      "{}, {}: {:.1f} ms and {:g} launches a step; with the read, {:.3f} times as long (quartiles "
      "{:.3f} and {:.3f}) and {:g} launches\n",
      workload, is_by_hand ? "a hand-written loop" : "DDP", bench::median(times), without.launches,
      bench::median(ratios), ratios[rounds / 4], ratios[rounds * 3 / 4], with.launches);
}

}  // namespace

int main(int argc, char** argv) try {
  int rounds = 0;
  if (argc == 3) std::from_chars(argv[2], argv[2] + std::strlen(argv[2]), rounds);
  if (rounds < 1) {
    std::fputs("usage: read_cost deep-mlp|gpt-small|gpt2|wide-mlp ROUNDS\n", stderr);
    return 2;
  }
  tarry::manual_seed(dist::init_process_group().rank());
  for (const bool is_by_hand : {false, true}) compare(argv[1], is_by_hand, rounds);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
