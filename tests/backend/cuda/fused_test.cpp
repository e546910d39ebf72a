// What the op harness cannot see of the generated kernels: how many launches and programs they
// take, the order in which they combine terms, and the paths that only large or aligned arrays
// reach.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <future>
#include <numeric>
#include <random>

#include <tarry/tarry.h>

#include "backend/cpu/cpu_device.h"
#include "ir/passes/fuse_reductions.h"
#include "ir/text.h"
#include "tests/backend/ops/harness/machine.h"
#include "tests/stand_ins/controls.h"

namespace tarry::backend {
namespace {

using Bytes = std::vector<std::vector<std::byte>>;

template <typename Work>
int64_t calls_during(const std::string& function, Work work) {
  const int64_t before = stand_in::calls(function);
  work();
  return stand_in::calls(function) - before;
}

Bytes results_on(Device& device, Machine& machine) {
  EXPECT_FALSE(machine.run(device).found);
  Bytes results;
  for (const ir::Node& node : machine.graph().nodes) {
    for (const ir::ValueId value : node.results) results.push_back(machine.bytes(value));
  }
  return results;
}

// Returns the number of launches.
int64_t expect_the_cpus_bits(Machine machine) {
  static const std::unique_ptr<Device> host = cpu::make_device(1);
  const Bytes expected = results_on(*host, machine);
  return calls_during("cudaLaunchKernel", [&] {
    EXPECT_TRUE(results_on(gpu(), machine) == expected) << to_text(machine.graph()).substr(0, 500);
  });
}

Numbers random_integers(int64_t count, int64_t limit) {
  std::minstd_rand random(count);
  Numbers numbers(count);
  for (Number& number : numbers) number = random() % limit;
  return numbers;
}

// ---- Launches

// Input 2i has size_of(i) elements, and node i applies op_of(i) to it and to scalar i.
template <typename Size, typename Op>
Machine for_each_tensor(int count, Size size_of, Op op_of) {
  std::string text;
  std::vector<Scalar> scalars;
  for (int i = 0; i < count; ++i) {
    text += fmt::format("input %{0}: f32[{1}]\n%{2} = {3} %{0}, ${4}\n", 2 * i, size_of(i),
                        2 * i + 1, op_of(i), i);
    scalars.emplace_back(i + 0.5);
  }
  return with_random_inputs(text, scalars);
}

const char* always_mul(int) { return "mul"; }

TEST(Launches, OneServesAllTensorsOfAFunction) {
  const auto size_of = [](int i) { return std::array{1, 0, 1024, 1027, 5, 3000}[i % 6]; };
  EXPECT_EQ(expect_the_cpus_bits(for_each_tensor(12, size_of, always_mul)), 1);
  const auto by_turns = [](int i) { return i % 2 == 0 ? "mul" : "add"; };
  EXPECT_EQ(expect_the_cpus_bits(for_each_tensor(12, size_of, by_turns)), 2);
}

TEST(Launches, AFullTableStartsAnother) {
  constexpr int kCapacity = 32764 / 44;  // An entry has a block number and five words.
  const auto size_of = [](int i) { return i % 9 + 1; };
  EXPECT_EQ(expect_the_cpus_bits(for_each_tensor(kCapacity, size_of, always_mul)), 1);
  EXPECT_EQ(expect_the_cpus_bits(for_each_tensor(kCapacity + 1, size_of, always_mul)), 2);
  EXPECT_EQ(expect_the_cpus_bits(for_each_tensor(kCapacity + 3, size_of, always_mul)), 2);
}

TEST(Launches, AreSharedOnlyByWorkThatDoesNotConflict) {
  const auto launches = [](ir::ValueId overwritten, ir::ValueId by) {
    Machine machine = for_each_tensor(
        4, [](int) { return 2000; }, always_mul);
    machine.overwrite(overwritten, by);
    return expect_the_cpus_bits(machine);
  };
  EXPECT_EQ(launches(4, 5), 1);  // A node's own operand.
  EXPECT_EQ(launches(0, 5), 2);  // A write after a read.
  EXPECT_EQ(launches(4, 1), 2);  // A read after a write.
  EXPECT_EQ(launches(1, 5), 2);  // A write after a write.
}

TEST(Launches, ThatAreHeldGoBeforeWhatReadsThem) {
  const std::string held = R"(
    input %0: i32[40]
    input %1: i32[30]
    %2 = neg %0
    %3 = neg %1
  )";
  EXPECT_EQ(expect_the_cpus_bits(with_random_inputs(held + "%4 = sum %3 dims=[0]")), 2);
  EXPECT_EQ(expect_the_cpus_bits(with_random_inputs(held + "%4 = neg %3{[2] [29]}")), 2);
  // This one needs none of them, so it does not split them.
  EXPECT_EQ(expect_the_cpus_bits(with_random_inputs(held + "%4 = neg %0{[2] [3]}\n%5 = neg %0")),
            2);
}

TEST(Launches, ThatAreHeldGoBeforeMemoryIsFreed) {
  const auto kernels = gpu().compile(ir::parse_graph("input %0: i32[4]\n%1 = neg %0\n%2 = neg %0"));
  const std::unique_ptr<Stream> stream = gpu().create_stream(StreamRole::kCompute);
  std::byte* memory = gpu().allocate(192);
  const Frame frame{{memory, memory + 64, memory + 128}, {}};
  EXPECT_EQ(calls_during("cudaLaunchKernel", [&] { stream->launch(*kernels[0], frame, {}); }), 0);
  EXPECT_EQ(calls_during("cudaLaunchKernel", [&] { gpu().deallocate(memory, 192); }), 1);
}

TEST(Launches, AnOptimizerStepIsOne) {
  std::vector<Tensor> parameters;
  for (int64_t size = 2; size < 50; ++size) parameters.push_back(ones({size}, kCUDA));
  for (Tensor& parameter : parameters) {
    parameter.requires_grad_().mutable_grad() = ones_like(parameter);
  }
  optim::AdamW optimizer(parameters, optim::AdamWOptions(0.25).weight_decay(0));
  const auto step = [&] {
    optimizer.step();
    tarry::synchronize();
  };
  step();
  EXPECT_EQ(calls_during("cudaLaunchKernel", step), 1);
  EXPECT_NEAR(parameters.back()[48].item<float>(), 0.5, 1e-6);
}

// ---- Programs

TEST(Programs, DoNotDependOnSizesOrStrides) {
  const auto loads = [](int rows, int columns) {
    const std::string text = fmt::format(R"(
      input %0: f64[{0}, {1}]
      %1 = minimum %0, %0{{[{0}, {1}] [{2}, 1]}}
      %2 = prod %1 dims=[1])",
                                         rows, columns, rows % 2);
    return calls_during("cudaLibraryLoadData", [&] { gpu().compile(ir::parse_graph(text)); });
  };
  EXPECT_EQ(loads(3, 8), 2);  // And no table, which nothing would share.
  EXPECT_EQ(loads(70, 33), 0);
}

// ---- Values

TEST(Pointwise, IsTheSameAtEveryAlignment) {
  for (const std::string_view dtype : {"f32", "bf16"}) {
    for (const int columns : {24, 27}) {
      const std::string text = fmt::format(R"(
        input %0: {0}[2000]
        %1: {0}[50, {1}] = fused %0{{[50, {1}] [{1}, 1] + $0}}, %0{{[50, {1}] [0, 1] + $0}}, %0{{[50, {1}] [1, 0]}}, %0{{[50, {1}] [0, 0] + $0}} {{
          r4: {0} = add r0, r1
          r5: {0} = mul r4, r2
          r6: {0} = sub r5, r3
          yield r6
        }}
        %2: {0}[2000] = update %0{{[50, {1}] [36, 1] + $0}}, %1)",
                                           dtype, columns);
      for (const int offset : {0, 1, 4, 8})
        expect_the_cpus_bits(with_random_inputs(text, {offset}));
    }
  }
}

// A Machine would keep copies of the whole value.
TEST(Pointwise, ReachesElementsThatNeed64Bits) {
  constexpr int64_t kFar = (int64_t{1} << 31) + 64;
  constexpr int64_t kBytes = kFar + 192;
  const auto kernels = gpu().compile(ir::parse_graph(
      fmt::format("input %0: u8[{}]\n%1 = copy %0{{[2, 3, 16] [{}, 17, 1]}}", kFar + 64, kFar)));
  const std::unique_ptr<Stream> stream = gpu().create_stream(StreamRole::kCompute);
  std::byte* x = gpu().allocate(kBytes);
  std::byte* y = x + kFar + 64;
  std::array<uint8_t, 128> numbers = {};
  std::iota(numbers.begin(), numbers.end(), 0);
  auto* host = reinterpret_cast<std::byte*>(numbers.data());
  for (const int half : {0, 1}) {
    const Memory target(Memory(), x + half * kFar);
    if (const EventPtr uploaded = gpu().upload(target, host + half * 64, 64))
      stream->wait(uploaded);
  }

  const Frame frame{{x, y}, {}};
  stream->launch(*kernels[0], frame, nullptr);
  const auto done = std::make_shared<std::promise<void>>();
  stream->then([done] { done->set_value(); });
  done->get_future().wait();
  gpu().download(host, y, 96);
  gpu().deallocate(x, kBytes);
  for (int i = 0; i < 96; ++i) EXPECT_EQ(numbers[i], i / 48 * 64 + i / 16 % 3 * 17 + i % 16);
}

// Terms of many magnitudes, so that any other order gives other bits.
TEST(Reductions, GiveTheSameBitsFusedOrNotAndThroughAnyView) {
  const auto sums = [](const std::string& text, int offset, bool is_fused) {
    ir::Graph graph = ir::parse_graph(text);
    if (is_fused) ir::fuse_reductions(graph);
    EXPECT_EQ(graph.nodes.size(), is_fused ? 1 : 2);
    Machine machine = with_random_inputs(to_text(graph), {offset});
    Numbers terms = random_integers(machine.graph().values[0].numel(), 1 << 24);
    for (Number& term : terms) term = std::ldexp(term - 0x1p23, -static_cast<int>(term) % 16);
    machine.set(0, terms);
    return results_on(gpu(), machine).back();
  };
  for (const auto& [rows, columns] : {std::pair{3, 8000}, {2500, 8}, {37, 101}}) {
    for (const std::string_view dims : {"0", "1", "0, 1"}) {
      for (const int pitch : {columns, columns + 4}) {
        const std::string text = fmt::format(R"(
          input %0: f32[31000]
          %1 = mul %0{{[{0}, {1}] [{2}, 1] + $0}}, %0{{[{0}, {1}] [{1}, 1]}}
          %2 = sum %1 dims=[{3}])",
                                             rows, columns, pitch, dims);
        for (const int offset : {0, 1}) {
          EXPECT_TRUE(sums(text, offset, true) == sums(text, offset, false)) << text << offset;
        }
      }
    }
  }
}

TEST(Reductions, FuseWithOperandsOfAnotherWidth) {
  for (const std::string_view nodes : {"%1: f32[40, 64] = cast %0\n%2 = sum %1 dims=[1]",
                                       "%1 = lt %0, $0\n%2 = min %1 dims=[0]"}) {
    ir::Graph graph = ir::parse_graph(fmt::format("input %0: bf16[40, 64]\n{}", nodes));
    Machine apart = with_random_inputs(to_text(graph), {3.9});
    ir::fuse_reductions(graph);
    Machine fused = with_random_inputs(to_text(graph), {3.9});
    EXPECT_TRUE(results_on(gpu(), fused) == Bytes{results_on(gpu(), apart).back()}) << nodes;
  }
}

// Integers are exact in any order, and with few values the extremes come many times.
TEST(Reductions, AndScansCutLongLinesIntoPieces) {
  for (const DimVector& shape :
       {DimVector{1, 30'001, 1}, {2, 20'000, 1}, {2, 17'000, 4}, {1, 900, 35}}) {
    for (const auto& [node, launches] :
         {std::pair{"sum %0 dims=[1]", 2}, {"argmax %0 dim=1", 2}, {"cumsum %0 dim=1", 3}}) {
      Machine machine(
          ir::parse_graph(fmt::format("input %0: i32{}\n%1 = {}", ir::to_string(shape), node)));
      machine.set(0, random_integers(ir::numel(shape), 700));
      EXPECT_EQ(expect_the_cpus_bits(machine), launches) << ir::to_string(shape) << node;
    }
  }
}

TEST(Indexing, MeetsRepeatedRowsInOrder) {
  for (const std::string_view dtype : {"f32", "bf16"}) {
    for (const int offset : {0, 1}) {
      Machine machine = with_random_inputs(fmt::format(R"(
        input %0: i64[2500]
        input %1: {0}[20001]
        input %2: {0}[900, 8]
        input %3: {0}[900, 8]
        %4 = put_add %2, %0{{[2500, 8] [1, 0]}}, %1{{[2500, 8] [8, 1] + $0}} dim=0
        %5 = put %3, %0{{[2500, 8] [1, 0]}}, %1{{[2500, 8] [8, 1] + $0}} dim=0
        %6 = take %1{{[900, 8] [8, 1] + $0}}, %0{{[2500, 8] [1, 0]}} dim=0)",
                                                       dtype),
                                           {offset});
      Numbers index = random_integers(2500, 1200);
      for (Number& row : index) row = row < 900 ? row : 7;  // One row is popular.
      machine.set(0, index);
      expect_the_cpus_bits(machine);
    }
  }
}

TEST(Indexing, KeepsTheRepeatsOfEachLineApart) {
  for (const auto& [lines, length] : {std::pair{3, 1100}, {1500, 1}, {70, 21}}) {
    Machine machine = with_random_inputs(fmt::format(R"(
      input %0: i64[{0}, {1}]
      input %1: f32[{0}, {1}]
      input %2: f32[{0}, 9]
      input %3: f32[9, {0}]
      %4 = put_add %2, %0, %1 dim=1
      %5 = put_add %3, %0{{[{1}, {0}] [{0}, 1]}}, %1{{[{1}, {0}] [{0}, 1]}} dim=0)",
                                                     lines, length));
    machine.set(0, random_integers(lines * length, 9));
    expect_the_cpus_bits(machine);
  }
}

TEST(Indexing, AnUpdateThroughAnOverlappingViewKeepsTheLastWrite) {
  for (const std::string_view strides : {"0, 1", "3, 2", "1, 0"}) {
    expect_the_cpus_bits(with_random_inputs(fmt::format(R"(
      input %0: f32[200]
      input %1: f32[30, 40]
      %2: f32[200] = update %0{{[30, 40] [{}] + $0}}, %1)",
                                                        strides),
                                            {5}));
  }
}

}  // namespace
}  // namespace tarry::backend
