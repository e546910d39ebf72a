// Times `a + b` on 16 elements. tools/bench builds it against Tarry and against LibTorch.
//
// It prints the nanoseconds that an op takes to call, and to call and have its result.
#include <torch/torch.h>

#include <cstdio>
#include <vector>

#include "tools/benchmarks/timing.h"

int main() try {
  constexpr int kOps = 1000;
  const torch::Tensor b = torch::ones({16});
  std::vector<double> calling;
  const double in_all = bench::median_seconds(1001, [&] {
    torch::Tensor a = b;
    calling.push_back(bench::seconds_of([&] {
      for (int op = 0; op < kOps; ++op) a = a + b;
    }));
    TORCH_CHECK(a[0].item<float>() == kOps + 1, "the sum is wrong");
  });
  std::printf("{\"call_ns\": %g, \"result_ns\": %g}\n", 1e9 * bench::median(calling) / kOps,
              1e9 * in_all / kOps);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
