// Times gathering a sharded matrix to rank 0, and recording ops on distributed tensors.
//
//   TARRY_THREADS=1 tarry launch -n 2 -- distributed_cost 64
//
// The argument is the matrix's size in MiB. Rank 0 prints one JSON line of medians, as
// peer_distributed.py does.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "tools/benchmarks/workloads.h"

namespace {

namespace dist = tarry::distributed;
using tarry::Tensor;
using Clock = std::chrono::steady_clock;

constexpr int64_t kColumns = 1024;
constexpr int kGathers = 15;
constexpr int kSpells = 101;
constexpr int kOpsPerSpell = 1000;

// Of `body`, which all ranks begin together. `after` is not timed.
template <typename Body, typename After>
double median_seconds(int count, const Body& body, const After& after) {
  std::vector<double> seconds(count);
  for (double& each : seconds) {
    dist::barrier();
    const Clock::time_point start = Clock::now();
    body();
    each = std::chrono::duration<double>(Clock::now() - start).count();
    after();
  }
  return bench::median(seconds);
}

template <typename Gather>
std::string gather_figures(const char* name, const Gather& gather) {
  const auto finished = [&] {
    gather();
    tarry::synchronize();
  };
  const int64_t before = tarry::stats().bytes_received;
  const double seconds = median_seconds(kGathers, finished, [] {});
  const int64_t bytes = (tarry::stats().bytes_received - before) / kGathers;
  const std::vector<std::string> all = dist::all_gather_object(std::to_string(bytes));
  tarry::synchronize();
  return fmt::format(R"(, "{0}_ms": {1:.4g}, "{0}_bytes_to_dst": {2}, "{0}_bytes_to_last": {3})",
                     name, 1e3 * seconds, all.front(), all.back());
}

template <typename Op>
std::string recording_figure(const char* name, const Op& op) {
  const auto spell = [&] {
    for (int i = 0; i < kOpsPerSpell; ++i) op();
  };
  const double seconds = median_seconds(kSpells, spell, tarry::synchronize);
  return fmt::format(R"(, "{}_us": {:.4g})", name, 1e6 * seconds / kOpsPerSpell);
}

void run(int64_t mebibytes) {
  const dist::ProcessGroup world = dist::init_process_group();
  const dist::DeviceMesh mesh({world.size()});
  const int64_t rows = (mebibytes << 20) / (kColumns * 4);
  const Tensor matrix =
      dist::distribute_tensor(tarry::randn({rows, kColumns}), mesh, {dist::Shard(0)});
  const int64_t first_row = std::min(rows, (rows + world.size() - 1) / world.size() * world.rank());
  const dist::ShardedTensor sharded({{dist::to_local(matrix), {first_row, 0}}}, matrix.sizes());
  const Tensor out = world.rank() == 0 ? tarry::empty(matrix.sizes()) : Tensor();
  tarry::synchronize();

  std::string report = fmt::format(R"("ranks": {}, "mib": {})", world.size(), mebibytes);
  report += gather_figures("gather", [&] { sharded.gather(0, out); });
  report += gather_figures("gather_full", [&] { dist::gather_full(matrix); });
  report += gather_figures("full_tensor", [&] { dist::full_tensor(matrix); });

  const Tensor plain = tarry::randn({4, 4});
  const Tensor a = dist::distribute_tensor(plain, mesh, {dist::Shard(0)});
  const Tensor b = dist::distribute_tensor(plain, mesh, {dist::Shard(0)});
  const Tensor w = dist::distribute_tensor(plain, mesh, {dist::Replicate()});
  report += recording_figure("plain_add", [&] { return plain + plain; });
  report += recording_figure("add", [&] { return a + b; });
  report += recording_figure("add_in_place", [&] { a.add_(b); });
  report += recording_figure("mm", [&] { return a.mm(w); });
  report += recording_figure("row_sum", [&] { return a.sum(1); });
  report += recording_figure("sum_with_all_reduce", [&] { return a.sum(); });
  if (world.rank() == 0) fmt::print("{{{}}}\n", report);
}

}  // namespace

int main(int argc, char** argv) try {
  const int64_t mebibytes = argc == 2 ? std::strtol(argv[1], nullptr, 10) : 0;
  if (mebibytes < 1 || mebibytes > 1 << 20) {
    std::fputs("usage: distributed_cost MIB\n", stderr);
    return 2;
  }
  run(mebibytes);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
