// Trains a model so deep that a step records over 100,000 nodes, for timing the `tarry` program.
//
//   tarry launch -n 2 --dump FOLDER -- large_dump
#include <tarry/tarry.h>

#include <cstdio>

int main() try {
  namespace nn = tarry::nn;
  tarry::distributed::init_process_group();
  nn::Sequential model;
  for (int layer = 0; layer < 4500; ++layer) {
    model->push_back(nn::Linear(8, 8));
    model->push_back(nn::Tanh());
  }
  tarry::distributed::DistributedDataParallel ddp(model);
  tarry::optim::SGD optimizer(model->parameters(), 0.01);
  ddp(tarry::ones({4, 8})).sum().backward();
  optimizer.step();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
