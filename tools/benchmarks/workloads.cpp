#include "tools/benchmarks/workloads.h"

#include "examples/gpt.h"
#include "examples/gpt2/model.h"
#include "ir/fail.h"

namespace bench {
namespace {

namespace nn = tarry::nn;
using tarry::Tensor;

constexpr int64_t kMlpBatch = 32;
constexpr gpt::Config kGptSmall = {.context = 128, .width = 256, .heads = 4, .blocks = 4};
// For a GPU: GPT-2 124M, with its vocabulary rounded up to a multiple of 64 and a head of its own.
constexpr gpt::Config kGpt2 = {
    .vocabulary = 50304, .context = 1024, .width = 768, .heads = 12, .blocks = 12};

struct ResidualBlock : nn::Module {
  explicit ResidualBlock(int64_t width)
      : linear(register_module("linear", nn::Linear(width, width))),
        norm(register_module("norm", nn::LayerNorm(nn::LayerNormOptions({width})))) {}
  Tensor forward(const Tensor& x) { return x + tarry::gelu(norm(linear(x))); }

  nn::Linear linear;
  nn::LayerNorm norm;
};

struct ReluBlock : nn::Module {
  explicit ReluBlock(int64_t width) : linear(register_module("linear", nn::Linear(width, width))) {}
  Tensor forward(const Tensor& x) { return tarry::relu(linear(x)); }

  nn::Linear linear;
};

template <typename Block>
Workload make_mlp(int blocks, int64_t width) {
  nn::Sequential model;
  for (int i = 0; i < blocks; ++i) model->push_back(Block(width));
  return {model, [](const Tensor& y, const Tensor& targets) { return tarry::mse_loss(y, targets); },
          tarry::randn({kMlpBatch, width}), tarry::randn({kMlpBatch, width})};
}

Workload make_gpt(const gpt::Config& config, int64_t batch) {
  const auto tokens = [&] {
    return tarry::randint(config.vocabulary, {batch, config.context}, tarry::kInt64);
  };
  return {nn::Sequential(gpt::Model(config)), gpt::loss, tokens(), tokens()};
}

Workload make_real_gpt2() {
  const gpt2::Config config;
  const auto tokens = [&] { return tarry::randint(config.vocabulary, {2, 128}, tarry::kInt64); };
  return {nn::Sequential(gpt2::Model(config)), gpt::loss, tokens(), tokens()};
}

Workload with_varied_length(Workload workload) {
  workload.varies_length = true;
  return workload;
}

}  // namespace

Workload make_workload(const std::string& name) {
  if (name == "deep-mlp") return make_mlp<ResidualBlock>(48, 128);
  if (name == "wide-mlp") return make_mlp<ReluBlock>(4, 2048);
  if (name == "wide-mlp-16") return make_mlp<ReluBlock>(16, 2048);
  if (name == "gpt-small") return make_gpt(kGptSmall, 4);
  if (name == "gpt-small-varied") return with_varied_length(make_gpt(kGptSmall, 4));
  if (name == "gpt2-124m") return make_real_gpt2();
  if (name == "gpt2") return make_gpt(kGpt2, 8);
  tarry::fail(
      "bench",
      "'{}' is not deep-mlp, wide-mlp, wide-mlp-16, gpt-small, gpt-small-varied, gpt2-124m or gpt2",
      name);
}

}  // namespace bench
