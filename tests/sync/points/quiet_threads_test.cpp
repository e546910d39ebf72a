#include "tests/sync/points/quiet.h"

namespace tarry {
namespace {

TEST(Quiet, Threads) {
  expect_quiet([] {
    const Tensor pending = dist::all_reduce(ones({2}));
    set_num_threads(get_num_threads());
    set_num_interop_threads(get_num_interop_threads());
    parallel_for(0, 2, 1, [](int64_t, int64_t) { EXPECT_LT(get_thread_num(), get_num_threads()); });
  });
}

}  // namespace
}  // namespace tarry
