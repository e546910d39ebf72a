// Times one training step (forward, backward, AdamW) of a workload of peer_step.py.
//
//   TARRY_THREADS=1 tarry launch -n 2 -- tarry_step gpt-small 30
//   TARRY_TF32=1 tarry_step gpt2 30 cuda bf16
//   TARRY_THREADS=1 tarry launch -n 4 -- tarry_step wide-mlp-16 5 cpu f32 fsdp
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
#include <functional>
#include <string>
#include <vector>

#include "backend/settings.h"
#include "ir/fail.h"
#include "tools/benchmarks/workloads.h"

namespace {

namespace dist = tarry::distributed;
namespace nn = tarry::nn;
using tarry::Tensor;

constexpr double kLearningRate = 1e-4;
constexpr int kWarmUpSteps = 5;

struct Arguments {
  std::string workload;
  int steps = 0;
  std::string device;
  std::string dtype;
  std::string parallel;
};

tarry::ScalarType parse_dtype(const std::string& name) {
  if (name == "f32") return tarry::kFloat32;
  if (name == "bf16") return tarry::kBFloat16;
  tarry::fail("tarry_step", "'{}' is not f32 or bf16", name);
}

std::function<Tensor(const Tensor&)> forward_of(const nn::Sequential& model,
                                                const std::string& parallel) {
  const int ranks = dist::ProcessGroup().size();
  if (parallel == "fsdp") return dist::fully_shard(model, dist::DeviceMesh({ranks}));
  if (parallel != "ddp") tarry::fail("tarry_step", "'{}' is not ddp or fsdp", parallel);
  if (ranks > 1) return dist::DistributedDataParallel(model);
  return model;
}

double worst_rank(double value) {
  const Tensor own =
      tarry::full({}, value, tarry::TensorOptions(tarry::kFloat64).device(tarry::kCPU));
  return dist::all_reduce(own, dist::ReduceOp::MAX).item<double>();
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
  bench::Workload workload = bench::make_workload(arguments.workload);
  workload.convert_to(dtype);
  const auto forward = forward_of(workload.model, arguments.parallel);
  tarry::optim::AdamW optimizer(workload.model->parameters(), kLearningRate);
  tarry::synchronize();

  double last_loss = 0;
  const auto timed_step = [&] {
    const auto start = std::chrono::steady_clock::now();
    optimizer.zero_grad();
    const Tensor loss = workload.loss(forward(workload.inputs), workload.targets);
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
  add("step_ms", worst_rank(1e3 * bench::median(seconds)));
  add("fastest_step_ms", worst_rank(1e3 * seconds.front()));
  add("first_step_s", worst_rank(first_step_s));
  add("peak_rss_mib", worst_rank(peak_rss_mib()));
  add("final_loss", last_loss);
  if (world.rank() == 0) fmt::print("{{{}}}\n", report);
}

}  // namespace

int main(int argc, char** argv) try {
  int steps = 0;
  if (argc >= 3 && argc <= 6) std::from_chars(argv[2], argv[2] + std::strlen(argv[2]), steps);
  if (steps < 1) {
    std::fputs("usage: tarry_step WORKLOAD STEPS [cpu|cuda [f32|bf16 [ddp|fsdp]]]\n", stderr);
    return 2;
  }
  run({argv[1], steps, argc > 3 ? argv[3] : "cpu", argc > 4 ? argv[4] : "f32",
       argc > 5 ? argv[5] : "ddp"});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
