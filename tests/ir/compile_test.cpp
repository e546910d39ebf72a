// The passes together, and the cache.
#include "ir/compile.h"

#include <fmt/core.h>

#include <random>

#include "ir/passes/memory_budget.h"
#include "ir/passes/simplify.h"
#include "ir/plan_cache.h"
#include "tests/ir/pass_testing.h"

namespace tarry::ir {
namespace {

int64_t peak_bytes(const Graph& graph) {
  return MemoryBudget(graph, Uses(graph), Slots(graph), 0).peak_in_order();
}

int64_t arena_bytes(const Plan& plan) {
  return plan.blocks.back().kind == Block::Kind::kArena ? plan.blocks.back().bytes : 0;
}

TEST(Compile, EightGatheredWeightsAreAliveTwoAtATime) {
  std::string text = "input %0: f32[256, 512]\ninput %1: f32[1, 512]\n";
  for (int layer = 0, x = 1; layer < 8; ++layer, x += 3) {
    text += fmt::format(
        "%{1} = all_gather %0 size=2\n%{2} = wait %{1}\n"
        "%{3} = matmul %{0}, %{2}{{[512, 512] [512, 1]}}\n",
        x, x + 1, x + 2, x + 3);
  }
  const Plan plan = compile(parse_graph(text + "output %25"), {.verify = true});
  EXPECT_EQ(plan.slots.slots.back().want, 6);
  EXPECT_GE(arena_bytes(plan), 2 << 20);
  EXPECT_LT(arena_bytes(plan), 3 << 20);
}

TEST(Compile, TemporariesDoNotTakeTheRoomOfLaterOutputs) {
  std::string text;
  std::string outputs = "output %25";
  for (int layer = 0; layer < 8; ++layer) {  // A gradient of 1 MiB, and its shard.
    text += fmt::format(
        "%{0} = cumsum %{3}{{[2, 256, 512] [0, 0, 1]}} dim=0\n"
        "%{1} = reduce_scatter %{0} size=2 op=sum\n%{2} = wait %{1}\n",
        3 * layer + 1, 3 * layer + 2, 3 * layer + 3, 26 + layer);
    text.insert(0, fmt::format("input %{}: f32[512]\n", 26 + layer));
    outputs += fmt::format(", %{}", 3 * layer + 3);
  }
  text += "%25 = cumsum %24{[16, 512, 512] [0, 0, 1]} dim=0\n";
  const Plan plan =
      compile(parse_graph(text + outputs), {.verify = true, .overlap_bytes = 1 << 20});
  EXPECT_LE(arena_bytes(plan), 2 << 20);
}

// Values of many sizes, made from and feeding collectives of two groups.
std::string random_graph(std::mt19937& random) {
  std::string text = "input %0: f32[64]\n";
  std::vector<int> values = {0};
  int next = 1;
  const auto recent = [&] {
    return values[values.size() - 1 - random() % std::min<size_t>(values.size(), 6)];
  };
  for (int i = 0; i < 80; ++i) {
    const int size = 1 << (random() % 12);
    const int group = static_cast<int>(random() % 2);
    switch (random() % 4) {
      case 0:
        text += fmt::format("%{} = all_reduce %{} group={} size=2 op=sum\n", next, recent(), group);
        break;
      case 1:
        text += fmt::format("%{} = cumsum %{}{{[{}] [0]}} dim=0\n", next, recent(), size);
        text += fmt::format("%{} = all_gather %{} group={} size=2\n", next + 1, next, group);
        ++next;
        break;
      default:
        text += fmt::format("%{0} = matmul %{1}{{[{3}, 1] [0, 0]}}, %{2}{{[1, 1] [0, 0]}}\n", next,
                            recent(), recent(), size);
        values.push_back(next++);
        continue;
    }
    text += fmt::format("%{} = wait %{}\n", next + 1, next);
    values.push_back(next + 1);
    next += 2;
  }
  return text + fmt::format("output %{}", values.back());
}

TEST(Compile, OverlapStaysWithinItsAllowance) {
  std::mt19937 random(1);
  int would_exceed = 0;
  for (int trial = 0; trial < 300; ++trial) {
    Graph graph = parse_graph(random_graph(random));
    simplify(graph);  // Sharing a repeated node changes lifetimes too, but is not overlap.
    const int64_t allowance = trial % 3 * 4096;
    const int64_t limit = peak_bytes(compile(graph, {.optimize = false}).graph) + allowance;
    EXPECT_LE(peak_bytes(compile(graph, {.verify = true, .overlap_bytes = allowance}).graph), limit)
        << "trial " << trial;
    would_exceed += peak_bytes(compile(graph, {.verify = true}).graph) > limit ? 1 : 0;
  }
  EXPECT_GT(would_exceed, 100);
}

TEST(Compile, VerifyingNamesTheStage) {
  Graph graph = parse_graph("input %0: f32[2]\n%1 = neg %0");
  graph.values[1].dtype = kInt32;
  EXPECT_THAT([&] { compile(graph, {.verify = true}); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("not legal after recording")));
}

class Cache {
 public:
  explicit Cache(CacheLimits limits) : cache_(limits) {}

  bool hits(const std::string& text) {
    bool hit = true;
    cache_.find_or_compile(parse_graph(text), [&](Digest) {
      hit = false;
      return std::make_shared<int>();
    });
    return hit;
  }

 private:
  PlanCache<int> cache_;
};

std::string negation(int size) { return fmt::format("input %0: f32[{}]\n%1 = neg %0\n", size); }

TEST(PlanCache, KeysOnAllThatAPlanDependsOn) {
  const std::vector<std::string> graphs = {
      negation(4),
      negation(5),
      negation(4) + "output %1",
      negation(4) + "output %1\nread %1",
      "input %0: f32[4] donated\n%1 = neg %0",
      "input %0: f64[4]\n%1 = neg %0",
      "input %0: f32[4]\n%1 = abs %0",
      "input %0: f32[4]\n%1 = neg %0{[2] [1]}",
      "input %0: f32[4]\n%1 = neg %0{[2] [2]}",
      "input %0: f32[2, 2]\n%1 = cumsum %0 dim=0",
      "input %0: f32[2, 2]\n%1 = cumsum %0 dim=1",
  };
  Cache cache({});
  for (const std::string& graph : graphs) EXPECT_FALSE(cache.hits(graph)) << graph;
  for (const std::string& graph : graphs) EXPECT_TRUE(cache.hits(graph)) << graph;
}

TEST(PlanCache, EvictsTheLeastRecentlyUsedAtEitherLimit) {
  for (const CacheLimits limits : {CacheLimits{.plans = 2}, CacheLimits{.nodes = 2}}) {
    Cache cache(limits);
    for (const int size : {1, 2, 1, 3}) cache.hits(negation(size));
    EXPECT_TRUE(cache.hits(negation(1)));
    EXPECT_TRUE(cache.hits(negation(3)));
    EXPECT_FALSE(cache.hits(negation(2)));
  }
}

}  // namespace
}  // namespace tarry::ir
