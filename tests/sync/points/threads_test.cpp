// Data loaders and loggers record beside the training thread, and leave its plans as they were.
#include <sys/wait.h>
#include <unistd.h>

#include <future>
#include <thread>

#include "tests/support/tensors.h"

namespace tarry {
namespace {

constexpr int kSteps = 12;
constexpr int64_t kWidth = 8;

class Trainer {
 public:
  // `show` gets the loss while the step is still being recorded.
  std::vector<std::string> step(const Tensor& batch,
                                const std::function<void(const Tensor&)>& show) {
    const Capture capture = capture_plans([&] {
      optimizer_.zero_grad();
      const Tensor loss = (ddp_(batch) * gain).square().mean() * gain;
      const Tensor shown = dist::all_reduce(loss.detach(), ReduceOp::AVG);
      show(shown);
      (loss * gain).backward();
      optimizer_.step();
    });
    std::vector<std::string> plans;
    plans.reserve(capture.plans.size());
    for (const CapturedPlan& plan : capture.plans) plans.push_back(plan.text);
    return plans;
  }

  const Tensor gain = full({}, 0.5);  // Other threads use it too.

 private:
  nn::Linear model_{kWidth, kWidth};
  dist::DistributedDataParallel<nn::LinearImpl> ddp_{model_};
  optim::SGD optimizer_{model_->parameters(), 0.1};
};

Tensor batch_for(int step, const Tensor& gain) {
  return arange(kWidth, kFloat32).mul(gain).add(step + test::rank()).sin().view({1, kWidth});
}

struct History {
  std::vector<std::vector<std::string>> plans;
  std::vector<double> losses = std::vector<double>(kSteps);
};

History train_alone() {
  manual_seed(0);
  Trainer trainer;
  History history;
  for (int step = 0; step < kSteps; ++step) {
    Tensor loss;
    const Tensor batch = batch_for(step, trainer.gain);
    history.plans.push_back(trainer.step(batch, [&](const Tensor& shown) { loss = shown; }));
    history.losses[step] = (loss * trainer.gain).item<double>();
  }
  return history;
}

History train_with_other_threads() {
  manual_seed(0);
  Trainer trainer;
  flush();
  const std::jthread meddler([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) EXPECT_EQ((trainer.gain * 4).item<int>(), 2);
  });
  std::vector<std::future<Tensor>> batches(kSteps);
  for (int step = 0; step < kSteps; ++step) {
    batches[step] = std::async(std::launch::async, batch_for, step, trainer.gain);
  }
  History history;
  std::vector<std::jthread> loggers;
  for (int step = 0; step < kSteps; ++step) {
    const auto log = [&, step](const Tensor& loss) {
      const auto read = [&, step, loss] {
        history.losses[step] =
            step % 2 == 0 ? (loss * trainer.gain).item<double>() : loss.item<double>() / 2;
      };
      loggers.emplace_back(read);
      std::this_thread::sleep_for(std::chrono::milliseconds(5));  // So that it asks too soon.
    };
    history.plans.push_back(trainer.step(batches[step].get(), log));
  }
  loggers.clear();
  return history;
}

RANKS_TEST(Threads, LeaveTheTrainersPlansAndValuesUnchanged, 2) {
  join();
  const History alone = train_alone();
  const History helped = train_with_other_threads();
  EXPECT_EQ(helped.losses, alone.losses);
  for (int step = 0; step < kSteps; ++step) {
    EXPECT_EQ(helped.plans[step].size(), 1);
    EXPECT_EQ(helped.plans[step], alone.plans[step]) << "in step " << step;
  }
}

RANKS_TEST(Threads, ATrainerThatWaitsForItsLoggerIsNotStuck, 2) {
  join();
  Trainer trainer;
  trainer.step(batch_for(0, trainer.gain), [](const Tensor&) {});
  for (int step = 0; step < 3; ++step) {
    const auto log = [](const Tensor& loss) {
      if (test::rank() == 0) std::thread([&] { EXPECT_GT(loss.item<double>(), 0); }).join();
    };
    const auto plans = trainer.step(batch_for(step, trainer.gain), log);
    EXPECT_EQ(plans.size(), 2 - test::rank());
  }
}

RANKS_TEST(Threads, NorIsOneThatRecordsWhileItPolls, 1) {
  const Tensor x = ones({}, requires_grad());
  (x * 2).backward();
  std::future<int> logged = std::async(std::launch::async, [&] { return x.grad().item<int>(); });
  int polls = 0;
  for (; logged.wait_for(std::chrono::milliseconds(10)) != std::future_status::ready; ++polls)
    x + 1;
  EXPECT_EQ(logged.get(), 2);
  EXPECT_LT(polls, 2000);
}

RANKS_TEST(Threads, AWaitForASlowPeerIsNotTakenForAWaitForTheLogger, 2) {
  if (join() == 1) {
    test::await_signal("waiting");
    std::this_thread::sleep_for(std::chrono::milliseconds(1300));
    dist::all_reduce(ones({}, kCPU));
    return;
  }
  const dist::Work work = dist::all_reduce_(ones({}, kCPU));
  flush();
  const Tensor x = ones({}, requires_grad());
  (x * 2).backward();
  const int64_t flushes = stats().flushes;
  const std::jthread logger([&] { EXPECT_EQ(x.grad().item<int>(), 2); });
  test::send_signal("waiting");
  work.synchronize();
  EXPECT_EQ(stats().flushes, flushes);
  flush();
}

RANKS_TEST(Threads, ASecondReaderOfAValueInFlightBlocksToo, 2) {
  if (join() == 1) test::await_signal("refused");
  const Tensor sum = dist::all_reduce(ones({}));
  if (test::rank() == 1) return;
  const int64_t blocks = stats().host_blocks;
  const std::jthread first([&] { EXPECT_EQ(sum.item<int>(), 2); });
  while (stats().host_blocks == blocks) std::this_thread::yield();
  const SyncGuard guard;
  EXPECT_THAT([&] { sum.item(); }, throws("would block for a read"));
  test::send_signal("refused");
}

TEST(Threads, GetOneAddressForATensorAndLoseNoWrite) {
  for (int attempt = 0; attempt < 50; ++attempt) {
    const Tensor x = ones({1 << 16}, kCPU) + 1;
    const auto address = [&] { return x.data_ptr<float>(); };
    std::future<float*> first = std::async(std::launch::async, address);
    std::future<float*> second = std::async(std::launch::async, address);
    std::this_thread::sleep_for(std::chrono::microseconds(10 * attempt));
    x.add_(10);
    float* const data = first.get();
    ASSERT_EQ(second.get(), data);
    ASSERT_EQ(data[0], 12);
  }
}

// The later plan cannot finish until the wait is over.
RANKS_TEST(Threads, AWaitIgnoresWhatOthersSubmitAfterItBegan, 2) {
  const auto issue = [] {
    dist::all_reduce(ones({}, kCPU));
    flush();
  };
  if (join() == 1) {
    test::await_signal("both submitted");
    issue();
    test::await_signal("returned");
    return issue();
  }
  issue();
  const int64_t blocks = stats().host_blocks;
  const std::jthread other([&] {
    while (stats().host_blocks == blocks) std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    issue();
    test::send_signal("both submitted");
  });
  synchronize();
  test::send_signal("returned");
}

RANKS_TEST(Threads, AForkedChildGetsAnErrorAndNotAHang, 1) {
  const Tensor x = ones({}, kCPU);
  const pid_t child = fork();
  if (child == 0) std::_Exit(testing::Matches(throws("was forked"))([&] { x.item(); }) ? 7 : 1);
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(WEXITSTATUS(status), 7);
  EXPECT_EQ(x.item<int>(), 1);
}

}  // namespace
}  // namespace tarry
