#include "tools/launcher/cores.h"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <fstream>

namespace tarry::launcher {
namespace {

int first_sibling(int core) {
  std::ifstream list(
      fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", core));
  int sibling = 0;
  return list >> sibling ? sibling : core;
}

}  // namespace

std::vector<int> allowed_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return {};
  std::vector<std::pair<int, int>> by_sibling;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) by_sibling.emplace_back(first_sibling(core), core);
  }
  std::sort(by_sibling.begin(), by_sibling.end());
  std::vector<int> cores;
  cores.reserve(by_sibling.size());
  for (const auto& entry : by_sibling) cores.push_back(entry.second);
  return cores;
}

std::vector<int> share_of(const std::vector<int>& cores, int rank, int ranks) {
  const int count = static_cast<int>(cores.size());
  if (count == 0) return {};
  if (ranks > count) return {cores[rank % count]};
  return {cores.begin() + rank * count / ranks, cores.begin() + (rank + 1) * count / ranks};
}

}  // namespace tarry::launcher
