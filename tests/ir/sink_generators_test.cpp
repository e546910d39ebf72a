#include "ir/passes/sink_generators.h"

#include "tests/ir/pass_testing.h"

namespace tarry::ir {
namespace {

TEST(SinkGenerators, MovesAChainToItsFirstUse) {
  expect_rewrite(sink_generators, R"(
    input %0: f32[4]
    %1: f32[4] = uniform $0, $1
    %2 = mul %1, $2
    %3 = neg %0
    %4 = add %3, %2
    %5 = add %4, %2
    output %5)",
                 R"(
    input %0: f32[4]
    %3 = neg %0
    %1: f32[4] = uniform $0, $1
    %2 = mul %1, $2
    %4 = add %3, %2
    %5 = add %4, %2
    output %5)");
}

TEST(SinkGenerators, KeepsNothingAliveForLonger) {
  expect_unchanged(sink_generators, R"(
    input %0: f32[4]
    %1: f32[4] = uniform $0, $1
    %2 = sum %1 dims=[0]
    %3 = add %0, %1
    %4 = sum %0 dims=[0]
    %5 = max %3 dims=[0]
    %6 = add %2, %5
    %7 = add %4, %6
    output %7)");
}

}  // namespace
}  // namespace tarry::ir
