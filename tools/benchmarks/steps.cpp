#include "tools/benchmarks/steps.h"

#include <tarry/c10d.h>

#include <filesystem>
#include <memory>
#include <utility>
#include <vector>

#include "backend/settings.h"
#include "ir/fail.h"

namespace bench {
namespace {

namespace dist = tarry::distributed;
using tarry::Tensor;

using Forward = std::function<Tensor(const Tensor&)>;
using Factors = std::vector<std::pair<Tensor, Tensor>>;

constexpr double kLearningRate = 1e-4;

Step training(const Workload& workload, const Forward& forward,
              const std::function<void()>& after_backward = nullptr) {
  const auto optimizer =
      std::make_shared<tarry::optim::AdamW>(workload.model->parameters(), kLearningRate);
  return [=, step = 0]() mutable {
    optimizer->zero_grad();
    Tensor loss = workload.loss(forward(workload.at_step(workload.inputs, step)),
                                workload.at_step(workload.targets, step));
    loss.backward();
    if (after_backward) after_backward();
    optimizer->step();
    ++step;
    return loss;
  };
}

Step training_with_loop(const Workload& workload) {
  const dist::ProcessGroup world;
  const std::string job = tarry::backend::Settings::from_environment().job;
  const auto store = std::make_shared<c10d::FileStore>(
      std::filesystem::temp_directory_path() / ("tarry-step-" + job), world.size());
  const auto group = std::make_shared<c10d::ProcessGroupGloo>(store, world.rank(), world.size());
  const std::vector<Tensor> parameters = workload.model->parameters();
  for (const Tensor& parameter : parameters) {
    std::vector<Tensor> weights = {parameter.detach()};
    group->broadcast(weights)->wait();
  }
  return training(workload, workload.model, [=] {
    std::vector<std::shared_ptr<c10d::Work>> pending;
    for (const Tensor& parameter : parameters) {
      std::vector<Tensor> gradients = {parameter.grad()};
      pending.push_back(group->allreduce(gradients));
    }
    for (const auto& work : pending) work->wait();
    for (const Tensor& parameter : parameters) parameter.grad().div_(group->getSize());
  });
}

// The same list as peer_step.py's gemm-only.
Factors factors_of(const Workload& workload) {
  const bool is_gpt = !workload.inputs.is_floating_point();
  const int64_t rows = is_gpt ? workload.inputs.numel() : workload.inputs.size(0);
  Factors factors;
  for (const auto& item : workload.model->named_modules("", false)) {
    const auto* layer = item.value()->as<tarry::nn::Linear>();
    if (layer == nullptr) continue;
    const Tensor weight = layer->weight.detach();
    const Tensor x = tarry::randn({rows, weight.size(1)});
    const Tensor gradient = tarry::randn({rows, weight.size(0)});
    // An MLP's input needs no gradient.
    if (is_gpt || !factors.empty()) factors.emplace_back(gradient, weight);
    factors.insert(factors.end(), {{x, weight.t()}, {gradient.t(), x}});
    if (!item.key().ends_with("qkv")) continue;

    constexpr int64_t kHeadWidth = 64;
    const int64_t length = workload.inputs.size(1);
    const Tensor heads = x.view({-1, length, kHeadWidth});
    for (int pass = 0; pass < 2; ++pass) {
      // Each product has an operand of its own, or the compiler would drop the repeats.
      const Tensor scores = tarry::randn({heads.size(0), length, length});
      factors.insert(
          factors.end(),
          {{tarry::randn_like(heads), heads.mT()}, {scores, heads}, {scores.mT(), heads}});
    }
  }
  return factors;
}

Step products(const Workload& workload) {
  return [factors = factors_of(workload), results = std::vector<Tensor>()]() mutable {
    results.clear();
    for (const auto& [left, right] : factors) results.push_back(left.matmul(right));
    return Tensor();
  };
}

Step communication(const Workload& workload) {
  return [gradients = tarry::zeros({count_parameters(workload)})] {
    dist::all_reduce_(gradients);
    return Tensor();
  };
}

}  // namespace

Step make_step(const Workload& workload, const std::string& mode) {
  const int ranks = dist::ProcessGroup().size();
  if (mode == "local" || (mode == "ddp" && ranks == 1)) return training(workload, workload.model);
  if (mode == "ddp") return training(workload, dist::DistributedDataParallel(workload.model));
  if (mode == "fsdp") {
    return training(workload, dist::fully_shard(workload.model, dist::DeviceMesh({ranks})));
  }
  if (mode == "loop") return training_with_loop(workload);
  if (mode == "products") return products(workload);
  if (mode == "comm") return communication(workload);
  tarry::fail("bench", "'{}' is not ddp, fsdp, loop, local, products or comm", mode);
}

int64_t count_parameters(const Workload& workload) {
  int64_t count = 0;
  for (const Tensor& parameter : workload.model->parameters()) count += parameter.numel();
  return count;
}

}  // namespace bench
