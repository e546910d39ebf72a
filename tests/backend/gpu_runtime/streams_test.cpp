// How plans are laid out on streams, and what a steady step asks of the libraries.
#include "examples/gpt.h"
#include "tests/backend/gpu_runtime/emulated.h"
#include "tests/stand_ins/emulator.h"

namespace tarry {
namespace {

using testing::HasSubstr;

// A program whose every event edge is needed. It returns before it would have to block.
struct Program {
  const char* name;
  int edges;
  Tensor (*record)();
  Values expected;

  friend void PrintTo(const Program& program, std::ostream* out) { *out << program.name; }
};

const Program kPrograms[] = {
    // Copy to compute, compute to comm, and comm to compute.
    {"WithinAPlan",
     3,
     [] {
       return dist::all_reduce(on_gpu({1, 2}) * 3) + 1;
     },
     {7, 13}},
    {"AWaitInALaterPlan",
     2,
     [] {
       const Tensor sum = dist::all_reduce(full({2}, 3.0, kCUDA));
       flush();
       return sum + 1;
     },
     {7, 7}},
    {"AnInputOverwrittenInFlight",
     2,
     [] {
       Tensor piece = full({2}, 3.0, kCUDA);
       dist::all_gather(piece);
       flush();
       return piece.add_(1);
     },
     {4, 4}},
    // Each direction's stream also forks from the batch's, and joins it.
    {"ASendAndAReceive",
     6,
     [] {
       // The next plan receives into one of these blocks, which are still being written.
       std::vector<Tensor> recycled = {full({2}, 1.0, kCUDA), full({2}, 2.0, kCUDA)};
       flush();
       recycled.clear();
       const Tensor received = empty({2}, kCUDA);
       Tensor own = full({2}, 2.0, kCUDA) + 1;
       const dist::Work sent = dist::isend(own, 1 - test::rank());
       dist::irecv(received, 1 - test::rank()).wait();
       return own.add_(received);
     },
     {6, 6}},
};

// Runs the program with the device held until all of it is queued, so that the host cannot order
// two streams by having seen one finish. Rank 0 leaves out the edge numbered `dropped`.
void run_held(const Program& program, std::optional<int> dropped) {
  const int rank = join();
  const auto run = [&] {
    Tensor result = program.record();
    flush();
    return result;
  };
  std::vector<Tensor> spares(4);  // Allocating while the device is held would wait for it.
  for (Tensor& spare : spares) spare = run();
  synchronize();
  spares.clear();

  const int64_t edges = calls("cudaStreamWaitEvent");
  const int64_t kernels = calls("cudaLaunchKernel");
  run();
  synchronize();
  ASSERT_EQ(calls("cudaStreamWaitEvent") - edges, program.edges);
  const int64_t kernels_at_end = 2 * calls("cudaLaunchKernel") - kernels;

  if (dropped && rank == 0) fail_next("cudaStreamWaitEvent", stand_in::kSilently, *dropped);
  stand_in::hold_device(true);
  const Tensor result = run();
  await_calls("cudaLaunchKernel", kernels_at_end);
  stand_in::hold_device(false);
  synchronize();
  EXPECT_EQ(values(result), program.expected);
}

class Edges : public testing::TestWithParam<Program> {};

TEST_P(Edges, OrderAllAccesses) {
  test::expect_ranks_pass({}, [] { run_held(GetParam(), std::nullopt); });
}

TEST_P(Edges, AreEachNeeded) {
  for (int edge = 0; edge < GetParam().edges; ++edge) {
    const test::JobOutcome job = test::run_ranks({}, [&] { run_held(GetParam(), edge); });
    EXPECT_EQ(job.statuses[0], stand_in::kBreachStatus) << "edge " << edge << "\n" << job.output;
    EXPECT_THAT(job.outputs[0], HasSubstr("no path of events"));
  }
}

INSTANTIATE_TEST_SUITE_P(Streams, Edges, testing::ValuesIn(kPrograms));

RANKS_TEST(Streams, OnlyThoseForCollectivesHaveHighPriority, 2) {
  join();
  values(dist::all_reduce(on_gpu({1})));
  EXPECT_THAT(stand_in::stream_priorities(), testing::UnorderedElementsAre(0, 0, -5));
}

RANKS_TEST(Streams, AReadDoesNotQueueBehindACollective, 2) {
  const int rank = join();
  const auto step = [](const std::function<void()>& between) {
    const Tensor ready = on_gpu({1, 2}) + 1;
    const Tensor sum = dist::all_reduce(ready * 2);
    flush();
    EXPECT_EQ(values(ready), Values({2, 3}));
    between();
    EXPECT_EQ(values(sum), Values({8, 12}));
  };
  for (int i = 0; i < 2; ++i) step([] {});
  if (rank == 1) test::await_signal("read");
  step([] { test::send_signal("read"); });
}

RANKS_TEST(Buckets, AreOneCallIfFlatAndOneGroupIfNot, 2) {
  join();
  values(dist::all_reduce(on_gpu({1})));
  const auto count = [](const char* function, Tensor (*collective)(const Tensor&)) {
    const int64_t before = calls(function);
    const int64_t groups = calls("ncclGroupEnd");
    std::vector<Tensor> results(20);
    for (Tensor& result : results) result = collective(ones({100}, kCUDA));
    synchronize();
    return std::pair(calls(function) - before, calls("ncclGroupEnd") - groups);
  };
  EXPECT_THAT(count("ncclAllReduce", [](const Tensor& x) { return dist::all_reduce(x); }),
              testing::Pair(1, 1));
  EXPECT_THAT(count("ncclAllGather", [](const Tensor& x) { return dist::all_gather(x); }),
              testing::Pair(20, 1));
  EXPECT_EQ(calls("ncclCommInitRankConfig"), 1);
}

RANKS_TEST(ASteadyStep, NeitherAllocatesNorCompiles, 2) {
  join();
  const gpt::Model model(gpt::Config{.context = 8, .width = 16, .heads = 2, .blocks = 1});
  model->to(kCUDA);
  dist::DistributedDataParallel ddp(model);
  optim::AdamW optimizer(model->parameters());
  const auto train = [&](int steps) {
    for (int step = 0; step < steps; ++step) {
      const Tensor tokens = randint(256, {2, 9}, kInt64).cuda();
      optimizer.zero_grad();
      gpt::loss(ddp(tokens.slice(1, 0, -1)), tokens.slice(1, 1)).backward();
      optimizer.step();
      synchronize();
    }
    std::map<std::string, int64_t> counts;
    for (const char* function : {"cudaMalloc", "cudaFree", "cudaHostAlloc", "cudaLibraryLoadData",
                                 "cudaFuncGetAttributes", "cudaStreamCreateWithPriority",
                                 "cublasLtMatmulAlgoGetHeuristic", "ncclCommInitRankConfig"}) {
      counts[function] = calls(function);
    }
    return counts;
  };
  const auto warm = train(5);
  EXPECT_GT(warm.at("cudaMalloc"), 0);
  EXPECT_EQ(train(5), warm);
}

RANKS_TEST(Copies, PassThroughPinnedMemoryInPieces, 1) {
  const Tensor host = arange(5 << 20, kInt64);  // More than all the pieces together.
  const Tensor device = host.cuda();
  EXPECT_TRUE(device.cpu().equal(host));
  EXPECT_TRUE(device.slice(0, 3, -1, 1000).cpu().equal(host.slice(0, 3, -1, 1000)));
  EXPECT_EQ(calls("cudaLaunchKernel"), 0);
  EXPECT_EQ(calls("cudaHostAlloc"), 1);
}

}  // namespace
}  // namespace tarry
