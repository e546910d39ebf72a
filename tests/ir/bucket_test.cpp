// bucket_collectives, unpin_buckets and prefetch_gathers.
#include <fmt/core.h>

#include "ir/passes/bucket_collectives.h"
#include "ir/passes/prefetch_gathers.h"
#include "ir/passes/unpin_buckets.h"
#include "ir/slots.h"
#include "tests/ir/pass_testing.h"

namespace tarry::ir {
namespace {

using testing::HasSubstr;

void bucket(Graph& graph) { bucket_collectives(graph); }

size_t bucket_count(const std::string& text, const BucketOptions& options = {}) {
  Graph graph = parse_graph(text);
  bucket_collectives(graph, options);
  verify(graph);
  return Slots(graph).buckets.size();
}

std::string two_collectives(const std::string& first, const std::string& second) {
  return fmt::format(R"(
    input %0: f32[2, 8]
    input %1: f64[2, 8]
    %2 = {}
    %3 = wait %2
    %4 = {}
    %5 = wait %4)",
                     first, second);
}

TEST(BucketCollectives, KeepsOneWaitAndMovesConsumersBehindIt) {
  expect_rewrite(bucket, R"(
    input %0: f32[4]
    %1 = all_reduce %0 size=2 op=sum
    %2 = wait %1
    %3 = neg %2
    %4 = exp %0
    %5 = all_reduce %4 size=2 op=sum
    %6 = wait %5
    output %3, %6)",
                 R"(
    input %0: f32[4]
    %1 = all_reduce %0 size=2 op=sum want=1
    %4 = exp %0
    %5 = all_reduce %4 size=2 op=sum want=1 join
    %2, %6 = wait %1, %5
    %3 = neg %2
    output %3, %6)");
}

TEST(BucketCollectives, FillsBucketsOfSeveralClassesAtOnce) {
  expect_rewrite(bucket, R"(
    input %0: f32[4]
    %1 = all_reduce %0 size=2 op=sum
    %2 = wait %1
    %3 = all_reduce %0 size=2 op=max
    %4 = wait %3
    %5 = add %2, %4
    %6 = all_reduce %0 size=2 op=sum
    %7 = wait %6
    output %5, %7)",
                 R"(
    input %0: f32[4]
    %1 = all_reduce %0 size=2 op=sum want=2
    %3 = all_reduce %0 size=2 op=max
    %6 = all_reduce %0 size=2 op=sum want=2 join
    %2, %7 = wait %1, %6
    %4 = wait %3
    %5 = add %2, %4
    output %5, %7)");
}

TEST(BucketCollectives, FusesEachKindThatCanShareALaunch) {
  for (const std::string call : {"all_reduce %0 size=2 op=min", "broadcast %0 size=2 root=1",
                                 "reduce %0 size=2 op=sum root=0", "all_gather %0 size=2",
                                 "reduce_scatter %0 size=2 op=avg"}) {
    EXPECT_EQ(bucket_count(two_collectives(call, call)), 1) << call;
  }
  const std::string alone = "all_to_all %0 size=2 list=[1, 1, 1, 1]";
  EXPECT_EQ(bucket_count(two_collectives(alone, alone)), 2);
}

TEST(BucketCollectives, RefusesAnotherGroupKindDtypeOpOrRoot) {
  for (const std::string other :
       {"reduce %0 group=1 size=2 op=sum root=0", "all_reduce %0 size=2 op=sum",
        "reduce %1 size=2 op=sum root=0", "reduce %0 size=2 op=avg root=0",
        "reduce %0 size=2 op=premul_sum root=0", "reduce %0 size=2 op=sum root=1"}) {
    EXPECT_EQ(bucket_count(two_collectives("reduce %0 size=2 op=sum root=0", other)), 2) << other;
  }
}

TEST(BucketCollectives, RefusesADependentCollective) {
  const std::string text = R"(
    input %0: f32[4]
    %1 = all_reduce %0 size=2 op=sum
    %2 = wait %1
    %3 = mul %2, $0
    %4 = all_reduce %3 size=2 op=sum
    %5 = wait %4
    output %5)";
  expect_unchanged(bucket, text);
  EXPECT_THAT(explained(bucket, text), HasSubstr("a later collective depends on it: %4\n%1"));
}

TEST(BucketCollectives, RefusesToSinkPastAConsumerInAnotherGroup) {
  EXPECT_EQ(bucket_count(R"(
    input %0: f32[4]
    %1 = all_reduce %0 size=2 op=sum
    %2 = wait %1
    %3 = all_reduce %2 group=1 size=2 op=sum
    %4 = wait %3
    %5 = all_reduce %0 size=2 op=sum
    %6 = wait %5)"),
            3);
}

TEST(BucketCollectives, RefusesToSpanAFence) {
  expect_unchanged(bucket, R"(
    input %0: f32[4]
    %1 = all_reduce %0 size=2 op=sum
    %2 = wait %1
    fence
    %3 = all_reduce %0 size=2 op=sum
    %4 = wait %3)");
}

TEST(BucketCollectives, RefusesOneByteOverItsSize) {
  const std::string call = "all_reduce %0 size=2 op=sum";
  EXPECT_EQ(bucket_count(two_collectives(call, call), {.bucket_bytes = 128}), 1);
  EXPECT_EQ(bucket_count(two_collectives(call, call), {.bucket_bytes = 127}), 2);
}

TEST(BucketCollectives, RefusesToKeepLargeTemporariesWaiting) {
  const std::string text = R"(
    input %0: f32[]
    %1 = exp %0{[1000] [0]}
    %2 = all_reduce %0 size=2 op=sum
    %3 = wait %2
    %4 = mul %1, %3{[1000] [0]}
    %5 = all_reduce %0 size=2 op=sum
    %6 = wait %5
    output %4)";
  EXPECT_EQ(bucket_count(text, {.max_held_bytes = 9000}), 1);
  EXPECT_EQ(bucket_count(text, {.max_held_bytes = 7000}), 2);
}

TEST(UnpinBuckets, CopiesOutOnlyATinyOutputOfALargeBucket) {
  const auto with = [](int large, const std::string& ending) {
    return fmt::format(R"(
      input %0: f32[{}]
      input %1: f32[]
      %2 = all_reduce %0 size=2 op=sum want=1
      %3 = all_reduce %1 size=2 op=sum want=1 join
      {})",
                       large, ending);
  };
  const std::string kept = "%4, %5 = wait %2, %3\noutput %4, %5";
  expect_rewrite(unpin_buckets, with(2000, kept),
                 with(2000, "%4, %6 = wait %2, %3\n%5 = copy %6\noutput %4, %5"));
  expect_unchanged(unpin_buckets, with(1000, kept));
  expect_unchanged(unpin_buckets, with(2000, "%4, %5 = wait %2, %3\noutput %4"));
}

void prefetch(Graph& graph) { prefetch_gathers(graph); }

constexpr const char* kShardedBackward = R"(
    input %0: f32[8]
    input %1: f64[8]
    %2 = all_gather %0 size=2
    %3 = wait %2
    %4 = reduce_scatter %3 size=2 op=sum
    %5 = wait %4
    %6: f32[8] = cast %1
    %7 = all_gather %6 size=2
    %8 = wait %7)";

TEST(PrefetchGathers, LaunchesAGatherWithThePreviousOneAndBringsItsCast) {
  expect_rewrite(prefetch, kShardedBackward, R"(
    input %0: f32[8]
    input %1: f64[8]
    %6: f32[8] = cast %1
    %2 = all_gather %0 size=2
    %3 = wait %2
    %4 = reduce_scatter %3 size=2 op=sum
    %5 = wait %4
    %7 = all_gather %6 size=2 want=0
    %8 = wait %7)");
}

TEST(PrefetchGathers, RaisesAFirstBucketToItsOwnFirstSlot) {
  const auto wanting = [](int slot) {
    return fmt::format(R"(
      input %0: f32[8]
      %1 = all_gather %0 size=2 want={0}
      %2 = all_gather %0 size=2 want={0} join
      %3, %4 = wait %1, %2)",
                       slot);
  };
  expect_rewrite(prefetch, wanting(1), wanting(0));
}

TEST(PrefetchGathers, RefusesOneByteOverItsAllowance) {
  expect_unchanged([](Graph& graph) { prefetch_gathers(graph, {95}); }, kShardedBackward);
  EXPECT_THAT(explained([](Graph& graph) { prefetch_gathers(graph, {96}); }, kShardedBackward),
              HasSubstr("want=0"));
}

TEST(PrefetchGathers, RefusesADependentGatherAndAnotherGroup) {
  expect_unchanged(prefetch, two_collectives("all_gather %0 size=2", "all_gather %3 size=2"));
  expect_unchanged(prefetch,
                   two_collectives("all_gather %0 size=2", "all_gather %0 group=1 size=2"));
}

}  // namespace
}  // namespace tarry::ir
