// Small modules for the tests of parallel training.
#pragma once

#include "tests/support/placements.h"

namespace tarry::test {

// Its forward pass is whatever it is given.
struct Bag : nn::Module {
  explicit Bag(int count, IntArrayRef sizes = {2, 1}) {
    for (int i = 0; i < count; ++i)
      all.push_back(register_parameter(std::to_string(i), ones(sizes)));
  }
  Tensor forward(const std::function<Tensor(const std::vector<Tensor>&)>& loss) {
    return loss(all);
  }

  // The first element of each, or -1 for none.
  Values gradients() const {
    Values first;
    for (const Tensor& each : all)
      first.push_back(each.grad().defined() ? values(each.grad())[0] : -1);
    return first;
  }

  std::vector<Tensor> all;
};

inline auto scaled(size_t which, double factor) {
  return [=](const std::vector<Tensor>& all) { return (all[which] * factor).sum(); };
}

inline dist::FullyShardOptions one_by_one() { return dist::FullyShardOptions().unit_bytes(1); }

inline nn::Sequential mlp(int layers, int64_t width) {
  manual_seed(0);
  nn::Sequential model;
  for (int i = 0; i < layers; ++i)
    model->extend(*nn::Sequential(nn::Linear(width, width), nn::Tanh()));
  return model;
}

}  // namespace tarry::test
