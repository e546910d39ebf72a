// Each call is recorded, planned, agreed on, run and waited for.
//
//   TARRY_THREADS=1 tarry launch -n 2 -- all_reduce_tarry
#include <tarry/tarry.h>

#include <cstdio>

#include "tools/benchmarks/all_reduce_sweep.h"

int main() try {
  namespace dist = tarry::distributed;
  bench::sweep_all_reduces(dist::init_process_group().rank(), [](int64_t count) {
    return [data = tarry::zeros({count})] {
      dist::all_reduce_(data);
      tarry::synchronize();
    };
  });
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
