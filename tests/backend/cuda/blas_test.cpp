// The calls that a product makes, which only the stand-ins can show. ../ops checks its values.
#include <cublasLt.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "backend/cpu/cpu_device.h"
#include "backend/gpu.h"
#include "ir/text.h"
#include "tests/backend/ops/harness/machine.h"
#include "tests/stand_ins/controls.h"

namespace tarry::backend {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kHeuristic = "cublasLtMatmulAlgoGetHeuristic";

struct Calls {
  int64_t products = stand_in::calls("cublasLtMatmul");
  int64_t kernels = stand_in::calls("cudaLaunchKernel");
  int64_t heuristics = stand_in::calls(kHeuristic);
};

// A device of its own for each test, so that none finds the algorithms of another.
class Blas : public testing::Test {
 protected:
  void open(bool tf32) {
    Settings settings = Settings::from_environment();
    settings.tf32 = tf32;
    stream_ = nullptr;
    device_ = GpuModule::load().open(0, settings, [] {});
    stream_ = device_->create_stream(StreamRole::kCompute);
  }
  void SetUp() override { open(false); }

  // Runs the machine, and expects of %1 what the CPU gives.
  Calls run(Machine& machine) {
    machine.run(*cpu::make_device(1));
    const Numbers expected = machine.get(1);
    const Calls before;
    machine.run(*device_, *stream_);
    EXPECT_EQ(machine.get(1), expected);
    const Calls after;
    return {after.products - before.products, after.kernels - before.kernels,
            after.heuristics - before.heuristics};
  }

  std::shared_ptr<Gpu> device_;
  std::unique_ptr<Stream> stream_;
};

// Nodes that view %0, which holds small whole numbers so that sums are exact.
Machine machine_of(std::string_view nodes, std::string_view dtype = "f32", size_t count = 512) {
  Machine machine(
      ir::parse_graph(fmt::format("input %0: {}[{}]\n{}\noutput %1", dtype, count, nodes)));
  Numbers numbers(count);
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = i * i % 11;
  machine.set(0, numbers);
  machine.set_scalars({0});
  return machine;
}

// Two sequences of four. $0 moves the bias.
constexpr std::string_view kLinear =
    "matmul %0{[2, 4, 8] [32, 8, 1]}, %0{[2, 8, 16] [0, 1, 8]}, %0{[2, 4, 16] [0, 0, 1] + $0}";

Machine linear(std::string_view dtype = "f32") {
  return machine_of(fmt::format("%1 = {}", kLinear), dtype);
}

TEST_F(Blas, ALinearIsOneCallAndNoKernel) {
  for (const char* dtype : {"f32", "f16", "bf16"}) {
    Machine machine = linear(dtype);
    EXPECT_THAT(run(machine), FieldsAre(1, 0, 1)) << dtype;
  }
}

TEST_F(Blas, ReadsTransposedPaddedAndSharedMatricesWhereTheyLie) {
  Machine machine = machine_of(
      "%1 = matmul %0{[2, 3, 4, 5] [0, 0, 1, 7]}, %0{[2, 3, 5, 6] [150, 50, 9, 1]}, "
      "%0{[2, 3, 4, 6] [120, 40, 10, 1]}");
  EXPECT_THAT(run(machine), FieldsAre(1, 0, 1));
}

TEST_F(Blas, ChoosesOnceForAllNodesAndRuns) {
  Machine machine = machine_of(fmt::format("%1 = {0}\n%2 = {0}", kLinear));
  EXPECT_THAT(run(machine), FieldsAre(2, 0, 1));
  const int64_t layouts = stand_in::calls("cublasLtMatrixLayoutCreate");
  machine.set_scalars({12});  // Another address that is as well aligned.
  EXPECT_THAT(run(machine), FieldsAre(2, 0, 0));
  EXPECT_EQ(stand_in::calls("cublasLtMatrixLayoutCreate"), layouts);
}

TEST_F(Blas, CopiesABiasThatIsAlignedToLessThan16Bytes) {
  Machine machine = linear();
  EXPECT_THAT(run(machine), FieldsAre(1, 0, 1));
  machine.set_scalars({2});
  EXPECT_THAT(run(machine), FieldsAre(1, 1, 1));
  machine.set_scalars({1});
  EXPECT_THAT(run(machine), FieldsAre(1, 1, 0));
}

TEST_F(Blas, CopiesABiasThatNoAlgorithmCanAdd) {
  Machine machine = linear();
  stand_in::fail_next(kHeuristic, CUBLAS_STATUS_NOT_SUPPORTED);
  EXPECT_THAT(run(machine), FieldsAre(1, 1, 2));
  EXPECT_THAT(run(machine), FieldsAre(1, 1, 0));
}

TEST_F(Blas, GivesUpAnAlgorithmThatIsRefusedWhenItRuns) {
  Machine machine = linear();
  stand_in::fail_next("cublasLtMatmul", CUBLAS_STATUS_NOT_SUPPORTED);
  EXPECT_THAT(run(machine), FieldsAre(2, 1, 2));
  EXPECT_THAT(run(machine), FieldsAre(1, 1, 0));
}

TEST_F(Blas, CutsABatchThatIsTooLongForAGrid) {
  Machine machine = machine_of(
      "%1 = matmul %0{[65536, 1, 2] [2, 2, 1]}, %0{[65536, 2, 3] [1, 3, 1]}, "
      "%0{[65536, 1, 3] [4, 3, 1]}",
      "f32", 4 * 65536);
  EXPECT_THAT(run(machine), FieldsAre(2, 0, 2));
}

TEST_F(Blas, UsesItsOwnKernelWhenThereIsNoAlgorithmAtAll) {
  Machine machine = machine_of("%1 = matmul %0{[5, 35] [1, 5]}, %0{[35, 9] [9, 1]}");
  stand_in::fail_next(kHeuristic, CUBLAS_STATUS_NOT_SUPPORTED);
  EXPECT_THAT(run(machine), FieldsAre(0, 1, 1));
}

TEST_F(Blas, NeverSeesAnEmptyProduct) {
  Machine no_terms = machine_of("%1 = matmul %0{[3, 0] [1, 1]}, %0{[0, 2] [2, 1]}");
  EXPECT_THAT(run(no_terms), FieldsAre(0, 1, 0));
  Machine no_rows = machine_of("%1 = matmul %0{[0, 3] [3, 1]}, %0{[3, 2] [2, 1]}");
  EXPECT_THAT(run(no_rows), FieldsAre(0, 0, 0));
}

TEST_F(Blas, RoundsToTf32OnlyWhenAsked) {
  Machine machine(ir::parse_graph(R"(
      input %0: f32[1, 1]
      input %1: f32[1, 1]
      %2 = matmul %0, %1
      output %2)"));
  machine.set(0, {1 + 0x1p-20L});
  machine.set(1, {1});
  machine.run(*device_, *stream_);
  EXPECT_THAT(machine.get(2), ElementsAre(1 + 0x1p-20L));
  open(true);
  machine.run(*device_, *stream_);
  EXPECT_THAT(machine.get(2), ElementsAre(1));
}

TEST_F(Blas, AFailureIsAClearErrorAndLeavesTheDeviceUsable) {
  Machine machine = linear();
  for (const char* function : {"cublasLtMatmulDescCreate", kHeuristic, "cublasLtMatmul"}) {
    stand_in::fail_next(function, CUBLAS_STATUS_INTERNAL_ERROR);
    EXPECT_THAT([&] { machine.run(*device_, *stream_); },
                ThrowsMessage<Error>(AllOf(HasSubstr("[matmul] cuBLAS cannot"),
                                           HasSubstr("f32[1, 8, 8] by [1, 8, 16]"),
                                           HasSubstr("CUBLAS_STATUS_INTERNAL_ERROR"))));
  }
  EXPECT_THAT(run(machine), FieldsAre(1, 0, 1));

  stand_in::fail_next("cublasLtCreate", CUBLAS_STATUS_ALLOC_FAILED);
  EXPECT_THAT([&] { open(false); },
              ThrowsMessage<Error>(HasSubstr("cannot start cuBLAS: CUBLAS_STATUS_ALLOC_FAILED")));
}

}  // namespace
}  // namespace tarry::backend
