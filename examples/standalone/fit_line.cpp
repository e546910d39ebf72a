// The smallest data-parallel program. Each rank knows one point on the line y = 2x + 1, so it takes
// two of them to find it.
#include <tarry/tarry.h>

#include <cstdio>

namespace dist = tarry::distributed;

int main() try {
  const dist::ProcessGroup world = dist::init_process_group();
  const tarry::Tensor x = tarry::ones({1, 1}) * world.rank() / world.size();
  const tarry::Tensor y = 2 * x + 1;

  tarry::nn::Linear line(1, 1);
  dist::DistributedDataParallel ddp(line);
  tarry::optim::SGD optimizer(line->parameters(), tarry::optim::SGDOptions(0.5));
  for (int step = 0; step < 300; ++step) {
    optimizer.zero_grad();
    tarry::mse_loss(ddp(x), y).backward();
    optimizer.step();
  }

  if (world.rank() == 0) {
    std::printf("y = %.3f x + %.3f\n", line->weight.item<double>(), line->bias.item<double>());
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "fit_line: %s\n", error.what());
  return 1;
}
