// A small training loop with one mistake in it, for the `tarry` program to find (docs/cli.md).
//
//   tarry launch -n 2 --dump dump -- mistakes none|item|skip|wait
#include <tarry/tarry.h>

#include <cstdio>
#include <string>

namespace {

namespace dist = tarry::distributed;
namespace nn = tarry::nn;
using tarry::Tensor;

void train(const std::string& mistake) {
  const int rank = dist::init_process_group().rank();
  const nn::Sequential model(
      {{"up", nn::Linear(512, 256)}, {"relu", nn::ReLU()}, {"head", nn::Linear(256, 16)}});
  dist::DistributedDataParallel ddp(model);
  tarry::optim::SGD optimizer(model->parameters(), 0.01);
  Tensor total_loss = tarry::zeros({});

  for (int step = 0; step < 20; ++step) {
    Tensor inputs = tarry::randn({64, 512});
    if (mistake == "wait") {
      const Tensor covariance = dist::all_reduce(inputs.t().mm(inputs), dist::ReduceOp::AVG);
      inputs = inputs / covariance.diagonal().sqrt();
    }
    const Tensor loss = ddp(inputs).square().mean();
    if (mistake == "item" && loss.item<float>() > 1e6) break;

    optimizer.zero_grad();
    loss.backward();
    if (mistake != "skip" || step != 12 || rank != 1) {
      total_loss += dist::all_reduce(loss.detach(), dist::ReduceOp::AVG);
    }
    optimizer.step();
  }
  tarry::synchronize();
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string mistake = argc == 2 ? argv[1] : "";
  if (mistake != "none" && mistake != "item" && mistake != "skip" && mistake != "wait") {
    std::fputs("usage: mistakes none|item|skip|wait\n", stderr);
    return 2;
  }
  train(mistake);
} catch (const std::exception& error) {
  std::fprintf(stderr, "mistakes: %s\n", error.what());
  return 1;
}
