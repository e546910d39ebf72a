#include <tarry/threads.h>

#include "tests/support/tensors.h"

namespace tarry {
namespace {

void in_process_with(const std::map<std::string, std::string>& environment,
                     const std::function<void()>& body) {
  test::expect_ranks_pass({.ranks = 1, .environment = environment}, body);
}

// The threads that take part in a loop whose ranges each wait until `expected` have begun.
size_t threads_of_a_loop(int expected) {
  std::mutex mutex;
  std::set<std::thread::id> threads;
  std::atomic<int> begun = 0;
  parallel_for(0, 30, 1, [&](int64_t, int64_t) {
    for (++begun; begun < expected;) std::this_thread::yield();
    const std::lock_guard lock(mutex);
    threads.insert(std::this_thread::get_id());
  });
  return threads.size();
}

TEST(Threads, FollowTarrysVariableAndThenOpenMps) {
  in_process_with({{"TARRY_THREADS", "3"}, {"OMP_NUM_THREADS", "5"}},
                  [] { EXPECT_EQ(get_num_threads(), 3); });
  in_process_with({{"TARRY_THREADS", ""}, {"OMP_NUM_THREADS", "5,2"}},
                  [] { EXPECT_EQ(get_num_threads(), 5); });
  in_process_with({{"TARRY_THREADS", ""}, {"OMP_NUM_THREADS", "many"}},
                  [] { EXPECT_GE(get_num_threads(), 1); });
}

TEST(Threads, KeepToALimit) {
  in_process_with({{"TARRY_THREADS", "3"}}, [] {
    EXPECT_EQ(threads_of_a_loop(3), 3);
    set_num_threads(2);
    EXPECT_EQ(get_num_threads(), 2);
    EXPECT_EQ(threads_of_a_loop(2), 2);
    set_num_threads(1);
    EXPECT_EQ(threads_of_a_loop(1), 1);
    EXPECT_EQ(ones({1 << 20}).exp().log().round().sum().item<int>(), 1 << 20);
    EXPECT_THAT([] { set_num_threads(0); }, throws("needs at least one"));
  });
}

TEST(Threads, ALoopCoversItsRangeOnceAndMayNest) {
  in_process_with({{"TARRY_THREADS", "3"}}, [] {
    std::vector<int> visits(100);
    parallel_for(0, 10, 3, [&](int64_t first, int64_t last) {
      EXPECT_GE(last - first, 3);
      parallel_for(10 * first, 10 * last, 0, [&](int64_t from, int64_t to) {
        for (int64_t i = from; i < to; ++i) ++visits[i];
      });
    });
    EXPECT_THAT(visits, testing::Each(1));
    parallel_for(5, 5, 1, [](int64_t, int64_t) { ADD_FAILURE(); });
  });
}

TEST(Threads, EachRangeHasANumberOfItsOwn) {
  in_process_with({{"TARRY_THREADS", "3"}}, [] {
    for (int round = 0; round < 100; ++round) {
      std::vector<int64_t> parts(get_num_threads());
      parallel_for(0, 9, 1, [&](int64_t from, int64_t to) { parts[get_thread_num()] = to - from; });
      ASSERT_THAT(parts, testing::Each(3));
    }
    EXPECT_EQ(get_thread_num(), 0);
  });
}

TEST(Threads, ALoopThrowsWhatItsBodyThrew) {
  in_process_with({{"TARRY_THREADS", "3"}}, [] {
    const auto body = [](int64_t first, int64_t) { TARRY_CHECK(first == 0, "not the first"); };
    EXPECT_THAT([&] { parallel_for(0, 3, 1, body); }, throws("not the first"));
  });
}

}  // namespace
}  // namespace tarry
