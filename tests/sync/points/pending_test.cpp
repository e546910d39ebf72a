// Whatever is done to a value whose collective is still pending, it comes out as in eager code.
#include <sstream>
#include <thread>

#include "tests/support/tensors.h"

namespace tarry {
namespace {

// Joins the job, and gives 1 on rank 0 and 2 on rank 1, times `factor`.
Tensor mine(double factor = 1) { return full({1}, (join() + 1) * factor); }

// Keeps rank 0's collectives in flight for a while.
void delay_rank_1() {
  if (test::rank() == 1) std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

RANKS_TEST(Pending, RanksMayReadInDifferentOrders, 2) {
  const Tensor sums[] = {dist::all_reduce(mine()), dist::all_reduce(mine(10))};
  for (const int i : {test::rank(), 1 - test::rank()}) {
    EXPECT_EQ(values(sums[i]), Values({i == 0 ? 3. : 30.}));
  }
}

RANKS_TEST(Pending, OrReadOneEachAndExit, 2) {
  const Tensor sums[] = {dist::all_reduce(mine()), dist::all_reduce(mine(10))};
  EXPECT_EQ(values(sums[test::rank()]), Values({test::rank() == 0 ? 3. : 30.}));
}

RANKS_TEST(Pending, AResultThatNobodyReadsIsStillLaunchedOnce, 2) {
  const Tensor x = mine();
  const Capture capture = capture_plans([&] { dist::all_reduce(x); });
  EXPECT_EQ(capture.launches().size(), 1);
  EXPECT_EQ(values(dist::all_reduce(mine(10))), Values({30}));
}

RANKS_TEST(Pending, ARankMayExitWithAllItsWorkStillRecorded, 2) {
  const Tensor sum = dist::all_reduce(mine());
  if (test::rank() == 0) {
    dist::send(sum + 2, 1);
    dist::all_gather(sum);
    return;
  }
  delay_rank_1();
  EXPECT_EQ(values(dist::recv(sum, 0)), Values({5}));
  EXPECT_EQ(values(dist::all_gather(sum)), Values({3, 3}));
}

RANKS_TEST(Pending, EveryKindOfFirstUseWaits, 2) {
  const std::function<double(const Tensor&)> uses[] = {
      [](const Tensor& y) { return std::stod((std::ostringstream() << y).str()); },
      [](const Tensor& y) { return *y.cpu().data_ptr<float>(); },
      [](const Tensor& y) {
        return y.expand({3, 1})[2].item<double>();
      },
      [](const Tensor& y) { return y.clone().item<double>(); },
      [](const Tensor& y) { return (y * 2).item<double>() / 2; },
      [](const Tensor& y) { return y.add_(1).item<double>() - 1; },
      [](const Tensor& y) { return dist::all_reduce(y, ReduceOp::MIN).item<double>(); },
      [](const Tensor& y) {
        double read = 0;
        std::thread([&] { read = (y + 0).item<double>(); }).join();
        return read;
      }};
  for (const bool is_in_a_later_graph : {false, true}) {
    for (const auto& use : uses) {
      delay_rank_1();
      const Tensor y = dist::all_reduce(mine());
      if (is_in_a_later_graph) flush();
      EXPECT_EQ(use(y), 3);
    }
  }
}

RANKS_TEST(Pending, AWaitMayLieSeveralGraphsAfterItsStart, 2) {
  const Tensor x = mine();
  const Capture capture = capture_plans([&] {
    if (test::rank() == 1) test::await_signal("submitted");
    const Tensor y = dist::all_reduce(x);
    flush();
    const Tensor unrelated = x * 5;
    flush();
    test::send_signal("submitted");
    EXPECT_EQ(values(y + unrelated), Values({8. + 5 * test::rank()}));
  });
  ASSERT_EQ(capture.plans.size(), 3);
  ASSERT_EQ(capture.waits().size(), 1);
  EXPECT_TRUE(capture.plans[0].waits.at(0).is_pending);
}

RANKS_TEST(Pending, AnInputMayBeOverwrittenInFlight, 2) {
  constexpr int64_t kCount = 4096;
  join();
  const std::function<Tensor(const Tensor&)> collectives[] = {
      [](const Tensor& t) { return dist::all_gather(t); },
      [](const Tensor& t) { return dist::all_reduce(t, ReduceOp::MAX); },
      [](const Tensor& t) { return dist::reduce_scatter(t, ReduceOp::MAX); },
      [](const Tensor& t) { return dist::all_to_all(t); },
      [](const Tensor& t) {
        dist::send(t, 1 - test::rank());
        return dist::recv(t, 1 - test::rank());
      }};
  for (const bool is_in_a_later_graph : {false, true}) {
    for (const auto& collective : collectives) {
      delay_rank_1();
      const Tensor t = ones({kCount});
      const Tensor y = collective(t);
      if (is_in_a_later_graph) flush();
      t.add_(100);
      flush();
      EXPECT_EQ(values(y), Values(y.numel(), 1));
      EXPECT_EQ(values(t), Values(kCount, 101));
    }
  }
}

RANKS_TEST(Pending, SoMayTheUsersOwnMemory, 2) {
  float own = join() + 1.0F;
  delay_rank_1();
  const Tensor y = dist::all_reduce(from_blob(&own, {1}));
  own = 100;
  EXPECT_EQ(values(y), Values({3}));
}

RANKS_TEST(Pending, NothingTakesABufferInFlight, 2) {
  const Tensor a = mine();
  delay_rank_1();
  const Tensor y = dist::all_reduce(a);
  const Tensor c = relu(a);
  EXPECT_EQ(values(c * c + y), Values({test::rank() == 0 ? 4. : 7.}));
}

RANKS_TEST(Pending, AStridedCollectiveInPlaceWritesOnlyItsElements, 2) {
  const double base = 10 * join();
  for (const bool is_in_a_later_graph : {false, true}) {
    const Tensor t = arange(6, kFloat32).view({3, 2}) + base;
    const Tensor before = t + 0;
    const Tensor last_row = t[2];
    delay_rank_1();
    dist::all_reduce_(t.select(1, 0));
    if (is_in_a_later_graph) flush();
    t[0][1] = -1;
    EXPECT_EQ(values(last_row), Values({18, base + 5}));
    EXPECT_EQ(values(t), Values({10, -1, 14, base + 3, 18, base + 5}));
    EXPECT_EQ(values(before.select(1, 0)), Values({base, base + 2, base + 4}));
  }
}

}  // namespace
}  // namespace tarry
