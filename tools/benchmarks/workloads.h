// The models of peer_step.py, each with one batch, and what the benchmarks on them share.
#pragma once

#include <tarry/tarry.h>

#include <string>
#include <vector>

namespace bench {

struct Workload {
  tarry::nn::Sequential model;
  tarry::Tensor (*loss)(const tarry::Tensor& outputs, const tarry::Tensor& targets) = nullptr;
  tarry::Tensor inputs, targets;

  void convert_to(tarry::ScalarType dtype) {
    model->to(dtype);
    for (tarry::Tensor* data : {&inputs, &targets}) {
      if (data->is_floating_point()) *data = data->to(dtype);
    }
  }
};

// Throws unless `name` is deep-mlp, gpt-small, gpt2, wide-mlp, or wide-mlp-16 with 16 layers.
Workload make_workload(const std::string& name);

double median(std::vector<double> values);

}  // namespace bench
