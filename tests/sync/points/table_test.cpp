// A test for each row of the table in docs/synchronization.md. Rank 0 makes the call while rank 1
// holds a collective back, which shows whether it flushes, whether it blocks, and for how long.
#include <tarry/c10d.h>

#include <sstream>
#include <thread>

#include "tests/support/scratch.h"
#include "tests/support/tensors.h"

namespace tarry {
namespace {

using namespace std::chrono_literals;
using test::await_signal;
using test::send_signal;

enum class Blocks { kNot, kForFirst, kForBoth };

struct Effect {
  int flushes = 0;
  Blocks blocks = Blocks::kNot;
};

constexpr Effect kFlushes{1, Blocks::kNot};
constexpr Effect kReads{1, Blocks::kForFirst};
constexpr Effect kDrains{1, Blocks::kForBoth};

// Two collectives that cannot share a launch.
struct Scene {
  void issue_first() { work.emplace(dist::all_reduce_(sum)); }
  static void issue_second() { dist::all_reduce(ones({1}), ReduceOp::MAX); }

  Tensor sum = full({}, test::rank() + 1.0);  // Comes to 3.
  std::optional<dist::Work> work;
};

void expect_counts(int flushes, bool blocks, const std::function<void()>& call) {
  const Stats before = stats();
  call();
  EXPECT_EQ(stats().flushes - before.flushes, flushes);
  EXPECT_EQ(stats().host_blocks > before.host_blocks, blocks);
}

void call_on_rank_0(int flushes, bool blocks, const std::function<void()>& call) {
  send_signal("calling");
  expect_counts(flushes, blocks, call);
  send_signal("returned");
}

void expect_rank_0_to_be_blocked() {
  await_signal("calling");
  std::this_thread::sleep_for(50ms);
  EXPECT_FALSE(test::has_signal("returned"));
}

// Rank 1 goes only as far as the call needs. One that waited for more would never return.
void expect_effect(Effect effect, const std::function<void(Scene&)>& call,
                   const std::function<void(Scene&)>& prepare = {}) {
  Scene scene;
  if (join() == 0) {
    scene.issue_first();
    Scene::issue_second();
    if (prepare) prepare(scene);
    call_on_rank_0(effect.flushes, effect.blocks != Blocks::kNot, [&] { call(scene); });
    return await_signal("finished");  // Whatever it has not flushed by now stays on its tape.
  }
  effect.blocks == Blocks::kNot ? await_signal("returned") : expect_rank_0_to_be_blocked();
  scene.issue_first();
  EXPECT_EQ(scene.sum.item<int>(), 3);
  if (effect.blocks == Blocks::kForFirst) await_signal("returned");
  if (effect.blocks == Blocks::kForBoth) expect_rank_0_to_be_blocked();
  Scene::issue_second();
  synchronize();
  send_signal("finished");
}

// For a call that all ranks make.
void expect_to_wait_for_all(int flushes, const std::function<void()>& call) {
  if (test::rank() == 0) return call_on_rank_0(flushes, true, call);
  expect_rank_0_to_be_blocked();
  call();
  await_signal("returned");
}

#define POINT_AFTER(prologue, name, effect, ...)      \
  RANKS_TEST_AFTER(prologue, Point, name, 2) {        \
    expect_effect(effect, [](Scene& scene) {          \
      [[maybe_unused]] const Tensor& sum = scene.sum; \
      __VA_ARGS__;                                    \
    });                                               \
  }
#define POINT(...) POINT_AFTER(, __VA_ARGS__)
#define CPU_POINT(...) \
  POINT_AFTER(if (test::on_gpu()) GTEST_SKIP() << "it needs an address", __VA_ARGS__)

// ---- Reads

POINT(Item, kReads, EXPECT_EQ(sum.item<int>(), 3))
POINT(ToVector, kReads, EXPECT_EQ(sum.to_vector<int>(), std::vector{3}))
POINT(Print, kReads, std::ostringstream text; text << sum;
      EXPECT_THAT(text.str(), testing::StartsWith("3")))
POINT(StepOfLbfgs, (Effect{2, Blocks::kForFirst}),
      optim::LBFGS({ones({1}, requires_grad())}, optim::LBFGSOptions().max_iter(0)).step([&] {
        return sum;
      }))
POINT(Equal, kReads, EXPECT_TRUE(equal(sum, full({}, 3.0))))
POINT(Allclose, kReads, EXPECT_TRUE(allclose(sum, full({}, 3.0))))
POINT(IsNonzero, kReads, EXPECT_TRUE(is_nonzero(sum)))
POINT(IndexByTensor, kReads, EXPECT_EQ(arange(5)[sum.to(kInt64)].storage_offset(), 3))
POINT(IndexByMask, kReads, EXPECT_EQ(ones({2}).index({(sum == 3).expand({2})}).numel(), 2))
POINT(Nonzero, kReads, EXPECT_EQ(nonzero(sum - arange(5)).numel(), 4))
POINT(OneHot, kReads, EXPECT_EQ(one_hot(sum.to(kInt64)).numel(), 4))
POINT(Multinomial, kReads, EXPECT_EQ(multinomial(sum.expand({4}), 2).numel(), 2))
POINT(ClipGradNorm, kReads, const Tensor weight = zeros({}, requires_grad());
      weight.mutable_grad() = sum; EXPECT_EQ(nn::utils::clip_grad_norm_({weight}, 1), 3))
CPU_POINT(PackSequences, kReads,
          const auto packed = nn::utils::rnn::pack_padded_sequence(ones({4, 1}), sum.view({1}));
          EXPECT_EQ(packed.with_data(packed.data() * 2).data().numel(), 3))
CPU_POINT(DataPtr, kReads, EXPECT_EQ(*sum.data_ptr<float>(), 3); EXPECT_NE(sum.data_ptr(), nullptr))
CPU_POINT(Accessor, kReads, const Tensor row = sum.view({1});
          EXPECT_EQ((row.accessor<float, 1>()[0]), 3))
CPU_POINT(WriteToUsersMemory, kReads, float own = 0; from_blob(&own, {}).copy_(sum);
          EXPECT_EQ(own, 3))

POINT(Inverse, kReads, EXPECT_EQ(inverse(sum.view({1, 1})).dim(), 2))
POINT(Save, kReads, std::ostringstream file; save(sum, file))

RANKS_TEST(Point, OtherWaysToSave, 1) {
  const test::Scratch scratch;
  const auto pending = [] { return serialize::StateDict{{"x", ones({2})}}; };
  expect_counts(1, true, [&] { pickle_save(pending()["x"]); });
  expect_counts(1, true, [&] { serialize::write_state_dict(pending(), scratch / "python"); });
  expect_counts(1, true, [&] { serialize::write_safetensors(pending(), scratch / "safe"); });
}

RANKS_TEST(Point, SetGeneratorState, 1) {
  Generator generator = detail::createCPUGenerator();
  expect_counts(1, true, [&] { generator.set_state(zeros_like(generator.get_state())); });
}

RANKS_TEST(Point, MethodsThatRead, 1) {
  const Tensor x = ones({2});
  expect_counts(1, true, [&] { EXPECT_TRUE(x.equal(x)); });
  expect_counts(1, true, [&] { EXPECT_TRUE(x.allclose(x)); });
  expect_counts(1, true, [&] { EXPECT_TRUE(x.sum().is_nonzero()); });
  expect_counts(1, true, [&] { x.multinomial(1); });
}

RANKS_TEST(Point, ValuesDecideSizes, 1) {
  const auto expect_one_read = [](const std::function<void(const Tensor&)>& call) {
    expect_counts(1, true, [&] { call(arange(3)); });
  };
  expect_one_read([](const Tensor& x) { argwhere(x); });
  expect_one_read([](const Tensor& x) { where(x > 0); });
  expect_one_read([](const Tensor& x) { masked_select(x, x > 0); });
  expect_one_read([](const Tensor& x) { bincount(x); });
  expect_one_read([](const Tensor& x) { _unique2(x, true, true, true); });
  expect_one_read([](const Tensor& x) { unique_dim(x, 0); });
  expect_one_read([](const Tensor& x) { unique_consecutive(x); });
  expect_one_read([](const Tensor& x) { histc(x * 1.0); });
  expect_one_read([](const Tensor& x) { repeat_interleave(x); });
  expect_one_read([](const Tensor& x) { x.index({x[1]}); });
  expect_one_read([](const Tensor& x) { x.index_put_({x > 0}, x.slice(0, 1)); });
}

RANKS_TEST(Point, DetectAnomaly, 1) {
  const Tensor loss = ones({2}, requires_grad()).sum();
  const autograd::DetectAnomalyGuard guard;
  expect_counts(1, true, [&] { loss.backward(); });
}

RANKS_TEST_AFTER(if (!test::on_gpu()) GTEST_SKIP() << "it needs a GPU", Point, CopyToOtherDevice,
                 2) {
  expect_effect(kReads, [](Scene& scene) { EXPECT_EQ(scene.sum.cpu().item<int>(), 3); });
  const Tensor pending = ones({2}, kCPU);
  expect_counts(1, true, [&] { pending.cuda(); });
  expect_counts(0, true, [] { cuda::synchronize(); });
}

RANKS_TEST(Point, ReadOfSubmittedValue, 2) {
  const auto read = [](Scene& scene) {
    EXPECT_EQ(scene.sum.item<int>(), 3);
    const SyncGuard the_second_is_free;
    EXPECT_EQ(scene.sum.view({1}).item<int>(), 3);
  };
  Tensor unrelated;
  expect_effect({0, Blocks::kForFirst}, read, [&](Scene&) {
    flush();
    unrelated = ones({2}).exp();
  });
}

RANKS_TEST(Point, ReadAfterSend, 2) {
  const Tensor ready = ones({});
  if (join() == 0) {
    ready.item();
    dist::send(ready, 1);
    call_on_rank_0(1, false, [&] { ready.item(); });
    return await_signal("finished");
  }
  await_signal("returned");
  EXPECT_EQ(dist::recv(ready, 0).item<int>(), 1);
  send_signal("finished");
}

// ---- Flushes

template <typename Optimizer>
void step() {
  const Tensor weight = ones({2}, requires_grad());
  weight.sum().backward();
  Optimizer({weight}, 0.1).step();
}

POINT(Flush, kFlushes, flush())
POINT(StepOfSgd, kFlushes, step<optim::SGD>())
POINT(StepOfAdamW, kFlushes, step<optim::AdamW>())
POINT(StepOfAdam, kFlushes, step<optim::Adam>())
POINT(StepOfRmsprop, kFlushes, step<optim::RMSprop>())
POINT(StepOfAdagrad, kFlushes, step<optim::Adagrad>())
POINT(EpochWithWorkers, kFlushes, const data::datasets::TensorDataset empty(ones({0}));
      data::make_data_loader(empty, data::DataLoaderOptions().workers(1))->begin())
POINT(CallOfStore, kFlushes, c10d::HashStore().check({"key"}))
POINT(SecondBackward, kFlushes, const Tensor weight = ones({}, requires_grad());
      for (int pass = 0; pass < 2; ++pass)(weight * 2).backward())

HUGE_RANKS_TEST(Point, ManyNodes, 2) {
  expect_effect(kFlushes, [](Scene&) {
    const Tensor x = zeros({});
    const auto add = [&](int count) {
      for (int i = 0; i < count; ++i) x.add_(1);
    };
    expect_counts(0, false, [&] { add(32'000); });
    add(1000);
  });
}

HUGE_RANKS_TEST(Point, MuchHostData, 2) {
  expect_effect(kFlushes, [](Scene&) {
    std::vector<float> data(16 << 20);
    const auto use = [&] { from_blob(data.data(), {16 << 20}).sum(); };
    for (int i = 0; i < 3; ++i) expect_counts(0, false, use);
    use();
  });
}

HUGE_RANKS_TEST(Point, ManySends, 2) {
  constexpr int kLimit = 1024;
  const Tensor x = ones({});
  if (join() == 0) {
    for (int i = 0; i < kLimit; ++i) expect_counts(0, false, [&] { dist::send(x, 1); });
    call_on_rank_0(1, false, [&] { dist::send(x, 1); });
    return await_signal("finished");
  }
  await_signal("returned");
  for (int i = 0; i < kLimit; ++i) dist::recv(x, 0);
  synchronize();
  send_signal("finished");
  dist::recv(x, 0);
}

RANKS_TEST(Point, ThirdOutstandingPlan, 2) {
  const auto issue = [] {
    dist::all_reduce(ones({}));
    flush();
  };
  if (join() == 0) {
    issue();
    issue();
    return call_on_rank_0(1, false, issue);
  }
  expect_rank_0_to_be_blocked();
  issue();
  await_signal("returned");
  issue();
  issue();
}

// ---- Other threads

// The thread outlives the count, since its end is a flush too.
void expect_to_flush_from_another_thread(const std::function<void(Scene&)>& use) {
  std::atomic<bool> has_used = false;
  std::jthread thread;
  expect_effect(kFlushes, [&](Scene& scene) {
    thread = std::jthread([&] {
      use(scene);
      has_used = true;
      has_used.notify_one();
      await_signal("finished");
    });
    has_used.wait(false);
  });
}

RANKS_TEST(Point, UseOnAnotherThread, 2) {
  expect_to_flush_from_another_thread([](Scene& scene) { scene.sum.exp(); });
}

RANKS_TEST(Point, CollectiveOnAnotherThread, 2) {
  expect_to_flush_from_another_thread([](Scene&) { Scene::issue_second(); });
  if (test::rank() == 1) Scene::issue_second();
}

RANKS_TEST(Point, EndOfThread, 2) {
  const auto issue = [] { return dist::all_reduce(ones({})); };
  if (join() == 0) {
    call_on_rank_0(1, false, [&] { std::thread(issue).join(); });
    return await_signal("finished");
  }
  await_signal("returned");
  EXPECT_EQ(issue().item<int>(), 2);
  send_signal("finished");
}

// ---- Waits for everything, or for everyone

POINT(Synchronize, kDrains, synchronize())
POINT(CapturePlans, kDrains, EXPECT_THAT(capture_plans([] {}).plans, testing::IsEmpty()))

RANKS_TEST(Point, InitProcessGroup, 2) {
  expect_to_wait_for_all(0, [] { dist::init_process_group(); });
  const SyncGuard later_calls_are_free;
  dist::init_process_group();
}

RANKS_TEST(Point, NewGroup, 2) {
  join();
  expect_to_wait_for_all(1, [] { dist::new_group({0}); });
}

RANKS_TEST(Point, Barrier, 2) {
  join();
  expect_to_wait_for_all(1, [] { dist::barrier(); });
}

RANKS_TEST(Point, WaitOnBarrier, 2) {
  join();
  const dist::Work work = dist::ibarrier();
  expect_to_wait_for_all(1, [&] { work.wait(); });
}

RANKS_TEST(Point, Exit, 2) {
  if (join() == 0) {
    dist::all_reduce(ones({}));
    return send_signal("exiting");
  }
  await_signal("exiting");
  std::this_thread::sleep_for(50ms);
  EXPECT_EQ(dist::all_reduce(ones({})).item<int>(), 2);
}

// ---- Work

POINT(IsCompleted, kFlushes, EXPECT_FALSE(scene.work->isCompleted()))
POINT(WaitWithTimeout, kReads, EXPECT_TRUE(scene.work->wait(1min)))
POINT(WorkSynchronize, kReads, scene.work->synchronize())

RANKS_TEST(Point, WaitOnReceiveIntoUsersMemory, 2) {
  if (join() == 0) {
    float own = 0;
    const dist::Work work = dist::irecv(from_blob(&own, {}), 1);
    call_on_rank_0(1, true, [&] { work.wait(); });
    EXPECT_EQ(own, 5);
    return;
  }
  expect_rank_0_to_be_blocked();
  dist::send(full({}, 5.0, kCPU), 0);
  flush();
  await_signal("returned");
}

}  // namespace
}  // namespace tarry
