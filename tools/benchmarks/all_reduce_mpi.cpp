// Open MPI, which goes through shared memory within a host.
//
//   mpirun -n 2 all_reduce_mpi
#include <mpi.h>

#include <memory>
#include <vector>

#include "tools/benchmarks/all_reduce_sweep.h"

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  bench::sweep_all_reduces(rank, [](int64_t count) {
    return [data = std::make_shared<std::vector<float>>(count)] {
      MPI_Allreduce(MPI_IN_PLACE, data->data(), static_cast<int>(data->size()), MPI_FLOAT, MPI_SUM,
                    MPI_COMM_WORLD);
    };
  });
  MPI_Finalize();
}
