// A user's training loop, which says how far it has got.
//
//   trainee STEPS [gated]
//
// A gated one waits for SIGUSR1 before it joins its job, so that a test can say when that is.
#include <tarry/tarry.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <string>

namespace {

namespace dist = tarry::distributed;

std::atomic<bool> is_gate_open = false;

void await_gate() {
  std::signal(SIGUSR1, [](int /*signal*/) { is_gate_open = true; });
  std::puts("at the gate");
  while (!is_gate_open) usleep(1000);
}

void train(int64_t steps) {
  const dist::ProcessGroup world = dist::init_process_group();
  const tarry::nn::Linear model(64, 64);
  dist::DistributedDataParallel ddp(model);
  tarry::optim::AdamW optimizer(model->parameters());
  for (int64_t step = 0; step < steps; ++step) {
    const tarry::Tensor loss = ddp(tarry::randn({8, 64})).pow(2).mean();
    optimizer.zero_grad();
    loss.backward();
    optimizer.step();
    if (world.rank() == 0) loss.item<float>();
    if (step > 0) continue;
    const auto sum = dist::all_reduce(tarry::ones({}) * world.rank()).item<float>();
    std::printf("training as rank %d of %d, which sum to %g\n", world.rank(), world.size(), sum);
  }
  std::puts("leaving");
}

}  // namespace

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    if (argc > 2) await_gate();
    train(argc > 1 ? std::stoll(argv[1]) : 1);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
