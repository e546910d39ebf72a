#include "ir/passes/fuse_reductions.h"

#include "ir/compile.h"
#include "tests/ir/pass_testing.h"

namespace tarry::ir {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(FuseReductions, FoldsPointwiseAndFusedProducers) {
  expect_rewrite(fuse_reductions, R"(
    input %0: f32[2, 3]
    %1 = mul %0, %0{[2, 3] [0, 1]}
    %2 = sum %1 dims=[0, 1]
    %3: bool[2, 3] = fused $0, %0 {
      r2: f32 = abs r1
      r3: bool = lt r0, r2
      yield r3
    }
    %4 = max %3 dims=[1]
    %5 = min %4 dims=[0]
    output %2, %5)",
                 R"(
    input %0: f32[2, 3]
    %2: f32[] = fused_reduce %0, %0{[2, 3] [0, 1]} op=sum dims=[0, 1] {
      r2: f32 = mul r0, r1
      yield r2
    }
    %4: bool[2] = fused_reduce $0, %0 op=max dims=[1] {
      r2: f32 = abs r1
      r3: bool = lt r0, r2
      yield r3
    }
    %5 = min %4 dims=[0]
    output %2, %5)");
}

TEST(FuseReductions, ReducesBeforeAnOperandIsOverwritten) {
  expect_rewrite(fuse_reductions, R"(
    input %0: f32[4] donated
    %1 = exp %0
    %2 = all_reduce %0 size=2 op=sum
    %3 = wait %2
    %4 = prod %1 dims=[0]
    output %3, %4)",
                 R"(
    input %0: f32[4] donated
    %4: f32[] = fused_reduce %0 op=prod dims=[0] {
      r1: f32 = exp r0
      yield r1
    }
    %2 = all_reduce %0 size=2 op=sum
    %3 = wait %2
    output %3, %4)");
}

TEST(FuseReductions, LeavesTermsThatMustBeStoredAndSaysWhy) {
  const auto expect_refusal = [](const std::string& nodes, const std::string& reason) {
    const std::string text = "input %0: f32[4]\n" + nodes;
    expect_unchanged(fuse_reductions, text);
    EXPECT_THAT(explained(fuse_reductions, text), HasSubstr(reason));
  };
  expect_refusal("%1 = exp %0\n%2 = sum %1 dims=[0]\noutput %1, %2", "not alone");
  expect_refusal("%1 = exp %0\n%2 = sum %1 dims=[0]\n%3 = neg %1\noutput %2, %3", "not alone");
  expect_refusal("%1 = exp %0\n%2 = sum %1{[2] [2]} dims=[0]\noutput %2", "through a view");
  expect_refusal(R"(%1: f32[4], %2: f32[4] = fused %0 {
                      r1: f32 = exp r0
                      r2: f32 = neg r1
                      yield r1, r2
                    }
                    %3 = sum %2 dims=[0]
                    output %1, %3)",
                 "not alone");
}

TEST(FuseReductions, LeavesOtherProducersAndOtherReaders) {
  expect_unchanged(fuse_reductions, R"(
    input %0: f32[4]
    %1 = sum %0 dims=[0]
    %2 = softmax %0
    %3 = sum %2 dims=[0]
    %4: f32[4] = copy $0
    %5 = sum %4 dims=[0]
    %6 = neg %0
    %7 = argmax %6 dim=0
    output %1, %3, %5, %7)");
}

TEST(FuseReductions, RunsOnlyWhenAskedFor) {
  const Graph graph = parse_graph("input %0: f32[4]\n%1 = exp %0\n%2 = sum %1 dims=[0]\noutput %2");
  const auto planned = [&](const CompileOptions& options) {
    return to_text(compile(graph, options));
  };
  EXPECT_THAT(planned({.verify = true, .fuse_reductions = true}), HasSubstr("fused_reduce"));
  EXPECT_THAT(planned({}), Not(HasSubstr("fused_reduce")));
  EXPECT_THAT(planned({.optimize = false, .fuse_reductions = true}),
              Not(HasSubstr("fused_reduce")));
}

}  // namespace
}  // namespace tarry::ir
