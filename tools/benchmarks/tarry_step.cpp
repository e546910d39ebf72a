// Times one training step (forward, backward, AdamW) of a workload of peer_step.py.
//
//   TARRY_THREADS=1 tarry launch -n 2 -- tarry_step gpt-small 30
//   TARRY_TF32=1 tarry_step gpt2 30 cuda bf16
//
// Rank 0 prints one JSON line. Times are medians over the steps after warm-up; times and memory are
// those of the worst rank. A single rank trains the bare model, with no collectives. With bf16, the
// weights and the optimizer's state are bf16 too.
#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <tarry/tarry.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "backend/settings.h"
#include "examples/gpt.h"
#include "ir/fail.h"

namespace {

namespace dist = tarry::distributed;
namespace nn = tarry::nn;
using tarry::Tensor;

constexpr double kLearningRate = 1e-4;
constexpr int kWarmUpSteps = 5;
constexpr int64_t kMlpBatch = 32;
constexpr gpt::Config kGptSmall = {.context = 128, .width = 256, .heads = 4, .blocks = 4};
// GPT-2 124M, with its vocabulary rounded up to a multiple of 64 and a head of its own.
constexpr gpt::Config kGpt2 = {
    .vocabulary = 50304, .context = 1024, .width = 768, .heads = 12, .blocks = 12};

struct Arguments {
  std::string workload;
  int steps = 0;
  std::string device;
  std::string dtype;
};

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

struct Workload {
  nn::Sequential model;
  Tensor (*loss)(const Tensor& outputs, const Tensor& targets) = nullptr;
  Tensor inputs, targets;

  void convert_to(tarry::ScalarType dtype) {
    model->to(dtype);
    for (Tensor* data : {&inputs, &targets}) {
      if (data->is_floating_point()) *data = data->to(dtype);
    }
  }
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

Workload make_workload(const std::string& name) {
  if (name == "deep-mlp") return make_mlp<ResidualBlock>(48, 128);
  if (name == "wide-mlp") return make_mlp<ReluBlock>(4, 2048);
  if (name == "gpt-small") return make_gpt(kGptSmall, 4);
  if (name == "gpt2") return make_gpt(kGpt2, 8);
  tarry::fail("tarry_step", "'{}' is not deep-mlp, gpt-small, gpt2 or wide-mlp", name);
}

tarry::ScalarType parse_dtype(const std::string& name) {
  if (name == "f32") return tarry::kFloat32;
  if (name == "bf16") return tarry::kBFloat16;
  tarry::fail("tarry_step", "'{}' is not f32 or bf16", name);
}

double worst_rank(double value) {
  const Tensor own =
      tarry::full({}, value, tarry::TensorOptions(tarry::kFloat64).device(tarry::kCPU));
  return dist::all_reduce(own, dist::ReduceOp::MAX).item<double>();
}

double median_of_sorted(const std::vector<double>& values) {
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double peak_rss_mib() {
  rusage usage = {};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss / 1024.0;
}

// OpenBLAS can pick a slow kernel on a processor newer than itself, so figures should name it.
std::string blas_kernel() {
  const auto name = reinterpret_cast<char* (*)()>(dlsym(RTLD_DEFAULT, "openblas_get_corename"));
  return name != nullptr ? fmt::format("OpenBLAS {}", name()) : "not OpenBLAS";
}

void run(const Arguments& arguments) {
  const tarry::ScalarType dtype = parse_dtype(arguments.dtype);
  const dist::ProcessGroup world = dist::init_process_group();
  tarry::set_default_device(arguments.device);
  tarry::manual_seed(world.rank());  // Each rank has its own batch, and takes rank 0's weights.
  Workload workload = make_workload(arguments.workload);
  workload.convert_to(dtype);
  std::optional<dist::DistributedDataParallel<nn::SequentialImpl>> ddp;
  if (world.size() > 1) ddp.emplace(workload.model);
  tarry::optim::AdamW optimizer(workload.model->parameters(), kLearningRate);
  tarry::synchronize();

  double last_loss = 0;
  const auto timed_step = [&] {
    const auto start = std::chrono::steady_clock::now();
    optimizer.zero_grad();
    const Tensor loss = workload.loss(
        ddp ? (*ddp)(workload.inputs) : workload.model(workload.inputs), workload.targets);
    loss.backward();
    optimizer.step();
    last_loss = loss.item<double>();
    tarry::synchronize();  // The loss is ready long before the update is.
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };

  const double first_step_s = timed_step();
  for (int i = 1; i < kWarmUpSteps; ++i) timed_step();
  dist::barrier();
  std::vector<double> seconds(arguments.steps);
  std::generate(seconds.begin(), seconds.end(), timed_step);
  std::sort(seconds.begin(), seconds.end());

  int64_t parameters = 0;
  for (const Tensor& parameter : workload.model->parameters()) parameters += parameter.numel();
  std::string report =
      fmt::format(R"("workload": "{}", "steps": {}, "ranks": {}, "blas": "{}", "parameters": {})",
                  arguments.workload, arguments.steps, world.size(), blas_kernel(), parameters);
  report += fmt::format(R"(, "device": "{}", "dtype": "{}", "tf32": {})", arguments.device,
                        arguments.dtype, tarry::backend::Settings::from_environment().tf32);
  const auto add = [&](const char* key, double value) {
    report += fmt::format(R"(, "{}": {:.6g})", key, value);
  };
  add("step_ms", worst_rank(1e3 * median_of_sorted(seconds)));
  add("fastest_step_ms", worst_rank(1e3 * seconds.front()));
  add("first_step_s", worst_rank(first_step_s));
  add("peak_rss_mib", worst_rank(peak_rss_mib()));
  add("final_loss", last_loss);
  if (world.rank() == 0) fmt::print("{{{}}}\n", report);
}

}  // namespace

int main(int argc, char** argv) try {
  int steps = 0;
  if (argc >= 3 && argc <= 5) std::from_chars(argv[2], argv[2] + std::strlen(argv[2]), steps);
  if (steps < 1) {
    std::fputs("usage: tarry_step deep-mlp|gpt-small|gpt2|wide-mlp STEPS [cpu|cuda [f32|bf16]]\n",
               stderr);
    return 2;
  }
  run({argv[1], steps, argc > 3 ? argv[3] : "cpu", argc > 4 ? argv[4] : "f32"});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
