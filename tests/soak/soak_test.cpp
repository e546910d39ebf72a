// A long training run must not grow. TARRY_TEST_STEPS sets its length.
#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "tests/support/tensors.h"

namespace tarry {
namespace {

int64_t entries_in(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

// What this process holds once its work has finished.
struct Footprint {
  Footprint() {
    synchronize();
    int64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    resident_kib = pages * sysconf(_SC_PAGESIZE) / 1024;
    const auto heap = mallinfo2();
    heap_kib = static_cast<int64_t>(heap.uordblks + heap.hblkhd) / 1024;
    descriptors = entries_in("/proc/self/fd");
    threads = entries_in("/proc/self/task");
    plans = stats().plans_compiled;
  }

  void print(int64_t step) const {
    fmt::print("step {}: {} KiB resident, {} KiB of heap, {} descriptors, {} threads, {} plans\n",
               step, resident_kib, heap_kib, descriptors, threads, plans);
  }

  int64_t resident_kib;
  int64_t heap_kib;  // Shows a leak that fills memory which is already resident.
  int64_t descriptors;
  int64_t threads;
  int64_t plans;
};

// Learns to sum its inputs. Rank 1 sends its loss to rank 0, which alone reads it.
class Trainer {
 public:
  void step(int64_t number) {
    optimizer_.param_groups()[0].options().set_lr(2e-3 + 1e-3 * std::cos(number));
    const Tensor inputs = randn({8, 4});
    const Tensor loss = (ddp_(inputs) - inputs.sum(1, true)).square().mean();
    optimizer_.zero_grad();
    loss.backward();
    if (rank_ == 1) dist::send(loss.detach(), 0);
    const Tensor other = rank_ == 0 ? dist::recv(loss.detach(), 1) : Tensor();
    optimizer_.step();
    if (rank_ == 0) last_loss_ = other.item<double>();
  }

  double last_loss() const { return last_loss_; }

 private:
  int rank_ = test::rank();
  nn::Sequential model_{nn::Linear(4, 8), nn::ReLU(), nn::Linear(8, 1)};
  dist::DistributedDataParallel<nn::SequentialImpl> ddp_{model_};
  optim::AdamW optimizer_{model_->parameters()};
  double last_loss_ = 0;
};

void train_without_growing() {
  const char* variable = std::getenv("TARRY_TEST_STEPS");
  const int64_t steps = variable != nullptr ? std::stoll(variable) : 100'000;
  manual_seed(join());
  Trainer trainer;

  int64_t step = 0;
  for (; step < steps / 10; ++step) trainer.step(step);
  const Footprint warm;
  warm.print(step);
  for (; step < steps; ++step) trainer.step(step);
  const Footprint last;
  last.print(step);

  // A leak of the smallest block there is, once a step, would come to 2,800 KiB.
  EXPECT_LE(last.resident_kib, warm.resident_kib + 512);
  EXPECT_LE(last.heap_kib, warm.heap_kib + 256);
  EXPECT_EQ(last.descriptors, warm.descriptors);
  EXPECT_EQ(last.threads, warm.threads);
  EXPECT_EQ(last.plans, warm.plans);
  EXPECT_LT(trainer.last_loss(), 0.05);  // It starts near 4.
}

TEST(Soak, ALongRunHoldsItsFootprintFlat) {
  const test::JobOutcome job =
      test::run_ranks({.ranks = 2, .time_limit = std::chrono::hours(1)}, train_without_growing);
  fmt::print("{}", job.output);
  EXPECT_THAT(job.statuses, testing::Each(0));
}

}  // namespace
}  // namespace tarry
