#include <tarry/threads.h>

#include "tests/support/tensors.h"

namespace tarry {
namespace {

void in_process_with(const std::map<std::string, std::string>& environment,
                     const std::function<void()>& body) {
  test::expect_ranks_pass({.ranks = 1, .environment = environment}, body);
}

// The threads that took part. Each range lasts long enough for any thread that may to join in.
std::set<int> threads_of_a_loop() {
  std::mutex mutex;
  std::set<int> threads;
  parallel_for(0, 3, 1, [&](int64_t, int64_t) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    const std::lock_guard lock(mutex);
    threads.insert(get_thread_num());
  });
  return threads;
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
    set_num_threads(2);
    EXPECT_EQ(get_num_threads(), 2);
    EXPECT_THAT(threads_of_a_loop(), testing::IsSubsetOf({0, 1}));
    set_num_threads(1);
    EXPECT_EQ(threads_of_a_loop(), std::set({0}));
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

TEST(Threads, ALoopThrowsWhatItsBodyThrew) {
  in_process_with({{"TARRY_THREADS", "3"}}, [] {
    const auto body = [](int64_t first, int64_t) { TARRY_CHECK(first == 0, "not the first"); };
    EXPECT_THAT([&] { parallel_for(0, 3, 1, body); }, throws("not the first"));
  });
}

}  // namespace
}  // namespace tarry
