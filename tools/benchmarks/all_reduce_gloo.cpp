// Gloo over loopback, called as PyTorch calls it but with nothing of PyTorch's around it.
//
//   tarry launch -n 2 -- all_reduce_gloo
//
// The ranks meet in TMPDIR, which must be empty.
#include <gloo/allreduce.h>
#include <gloo/barrier.h>
#include <gloo/math.h>
#include <gloo/rendezvous/context.h>
#include <gloo/rendezvous/file_store.h>
#include <gloo/transport/tcp/device.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include "tools/benchmarks/all_reduce_sweep.h"

int main() try {
  const char* rank = std::getenv("RANK");
  const char* size = std::getenv("WORLD_SIZE");
  const char* folder = std::getenv("TMPDIR");
  if (folder == nullptr || rank == nullptr || size == nullptr) {
    std::fputs("usage: TMPDIR=$(mktemp -d) tarry launch -n 2 -- all_reduce_gloo\n", stderr);
    return 2;
  }
  const auto context =
      std::make_shared<gloo::rendezvous::Context>(std::stoi(rank), std::stoi(size));
  gloo::rendezvous::FileStore store(folder);
  auto device = gloo::transport::tcp::CreateDevice("127.0.0.1");
  context->connectFullMesh(store, device);

  bench::sweep_all_reduces(context->rank, [&](int64_t count) {
    return [&context, data = std::make_shared<std::vector<float>>(count)] {
      void (*const sum)(void*, const void*, const void*, size_t) = gloo::sum<float>;
      gloo::AllreduceOptions options(context);
      options.setOutput(data->data(), data->size());
      options.setReduceFunction(sum);
      gloo::allreduce(options);
    };
  });
  gloo::BarrierOptions before_closing(context);
  gloo::barrier(before_closing);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
