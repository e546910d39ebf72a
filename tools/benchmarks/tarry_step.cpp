// Times one training step (forward, backward, AdamW) of a workload of peer_models.py, in one of the
// modes of steps.h.
//
//   TARRY_THREADS=1 tarry launch -n 2 -- tarry_step gpt-small 30
//   TARRY_TF32=1 tarry_step gpt2 30 cuda bf16
//   TARRY_THREADS=1 tarry launch -n 4 -- tarry_step wide-mlp-16 5 cpu f32 fsdp
//
// Rank 0 prints one JSON line. Times are medians over the steps after warm-up; times and memory are
// those of the worst rank. With bf16, the weights and the optimizer's state are bf16 too.
//
// Several modes, such as ddp,loop, take turns step by step, and each gets a time like "loop_ms".
// That shows differences far smaller than a shared machine's drift from one run to the next.
#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <tarry/tarry.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <sstream>
#include <string>
#include <vector>

#include "backend/settings.h"
#include "ir/fail.h"
#include "tools/benchmarks/steps.h"

namespace {

namespace dist = tarry::distributed;
using tarry::Tensor;

constexpr int kWarmUpSteps = 5;

struct Arguments {
  std::string workload;
  int steps = 0;
  std::string device;
  std::string dtype;
  std::string modes;
};

// One mode, on a model of its own.
struct Side {
  std::string mode;
  bench::Step step;
  int64_t parameters = 0;
  std::vector<double> seconds = {};
  double last_loss = 0;
};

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

std::vector<Side> make_sides(const Arguments& arguments) {
  std::vector<Side> sides;
  std::istringstream modes(arguments.modes);
  for (std::string mode; std::getline(modes, mode, ',');) {
    // Each rank has its own batch, and takes rank 0's weights.
    tarry::manual_seed(dist::ProcessGroup().rank());
    bench::Workload workload = bench::make_workload(arguments.workload);
    workload.convert_to(parse_dtype(arguments.dtype));
    sides.push_back({mode, bench::make_step(workload, mode), bench::count_parameters(workload)});
  }
  if (sides.empty()) tarry::fail("tarry_step", "no mode is given");
  return sides;
}

// Replaces each side's times.
void time_steps(std::vector<Side>& sides, int steps) {
  tarry::synchronize();
  dist::barrier();
  for (Side& side : sides) side.seconds.clear();
  for (int i = 0; i < steps; ++i) {
    for (Side& side : sides) {
      side.seconds.push_back(bench::seconds_of([&] {
        if (const Tensor loss = side.step(); loss.defined()) side.last_loss = loss.item<double>();
        tarry::synchronize();  // The loss is ready long before the update is.
        // Or one mode's lead over a peer would be charged to the next.
        if (sides.size() > 1) dist::barrier();
      }));
    }
  }
}

void run(const Arguments& arguments) {
  const dist::ProcessGroup world = dist::init_process_group();
  tarry::set_default_device(arguments.device);
  std::vector<Side> sides = make_sides(arguments);
  const Side& first = sides.front();
  time_steps(sides, kWarmUpSteps);
  const double first_step_s = first.seconds.front();
  time_steps(sides, arguments.steps);

  std::string report = fmt::format(
      R"("workload": "{}", "steps": {}, "ranks": {}, "blas": "{}", "parameters": {})",
      arguments.workload, arguments.steps, world.size(), blas_kernel(), first.parameters);
  report += fmt::format(R"(, "device": "{}", "dtype": "{}", "tf32": {})", arguments.device,
                        arguments.dtype, tarry::backend::Settings::from_environment().tf32);
  const auto add = [&](const std::string& key, double value) {
    report += fmt::format(R"(, "{}": {:.6g})", key, value);
  };
  add("step_ms", worst_rank(1e3 * bench::median(first.seconds)));
  for (const Side& side : sides)
    add(side.mode + "_ms", worst_rank(1e3 * bench::median(side.seconds)));
  add("fastest_step_ms", worst_rank(1e3 * std::ranges::min(first.seconds)));
  add("first_step_s", worst_rank(first_step_s));
  add("peak_rss_mib", worst_rank(peak_rss_mib()));
  add("final_loss", first.last_loss);
  if (world.rank() == 0) fmt::print("{{{}}}\n", report);
}

}  // namespace

int main(int argc, char** argv) try {
  int steps = 0;
  if (argc >= 3 && argc <= 6) std::from_chars(argv[2], argv[2] + std::strlen(argv[2]), steps);
  if (steps < 1) {
    std::fputs("usage: tarry_step WORKLOAD STEPS [cpu|cuda [f32|bf16 [MODE,...]]]\n", stderr);
    return 2;
  }
  run({argv[1], steps, argc > 3 ? argv[3] : "cpu", argc > 4 ? argv[4] : "f32",
       argc > 5 ? argv[5] : "ddp"});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
