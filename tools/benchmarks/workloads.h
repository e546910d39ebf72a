// The models of peer_models.py, each with one batch, and what the benchmarks on them share.
#pragma once

#include <tarry/tarry.h>

#include <string>

#include "tools/benchmarks/timing.h"

namespace bench {

struct Workload {
  tarry::nn::Sequential model;
  tarry::Tensor (*loss)(const tarry::Tensor& outputs, const tarry::Tensor& targets) = nullptr;
  tarry::Tensor inputs, targets;
  bool varies_length = false;

  // The part of the inputs or of the targets that a step takes.
  tarry::Tensor at_step(const tarry::Tensor& data, int64_t step) const {
    // 64 steps pass before a length comes again.
    return varies_length ? data.narrow(1, 0, data.size(1) - step * 37 % 64) : data;
  }

  void convert_to(tarry::ScalarType dtype) {
    model->to(dtype);
    for (tarry::Tensor* data : {&inputs, &targets}) {
      if (data->is_floating_point()) *data = data->to(dtype);
    }
  }
};

// Throws unless `name` is one of peer_models.py's, or wide-mlp-16, which has 16 layers.
Workload make_workload(const std::string& name);

}  // namespace bench
