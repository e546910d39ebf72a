#include <gmock/gmock.h>

#include <random>

#include "tests/tools/made_up.h"
#include "tools/inspect/sequence.h"

namespace tarry {
namespace {

using inspect::Sequence;
using ir::dump::History;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string reduction(int elements, int group = 0) {
  return fmt::format("input %0: f32[{}]\n%1 = all_reduce %0 size=2 op=sum group={}\n%2 = wait %1",
                     elements, group);
}

std::string checked(const std::vector<MadeUp>& ranks) {
  inspect::Input input;
  for (const MadeUp& rank : ranks) input.ranks.push_back(rank.read());
  inspect::Console console;
  const bool is_well = inspect::check(input, console);
  EXPECT_EQ(is_well, console.text.starts_with("Nothing is wrong")) << console.text;
  return console.text;
}

constexpr int64_t kBillion = 1'000'000'000;

TEST(Check, RanksMayCutTheSameCollectivesIntoOtherPlans) {
  const std::string both =
      reduction(1) + "\ninput %3: f32[2]\n%4 = all_reduce %3 size=2 op=sum\n%5 = wait %4";
  EXPECT_THAT(
      checked({{{both}, {{0, kBillion}}},
               {{reduction(1), reduction(2)}, {{.count = kBillion, .body = {{0}, {1}}}}, 1}}),
      HasSubstr("with 2,000,000,000 collectives compared"));
}

TEST(Check, FindsOneOddCollectiveAmongBillions) {
  const std::vector graphs{reduction(1), reduction(2)};
  EXPECT_EQ(
      checked({{graphs, {{0, 3 * kBillion}}}, {graphs, {{0, kBillion}, {1}, {0, kBillion}}, 1}}),
      "The ranks diverge at collective 1000000000 of group 0\n"
      "  rank 0: all_reduce(f32[1], sum) at op:1 in op\n"
      "  rank 1: all_reduce(f32[2], sum) at op:1 in op\n");
}

TEST(Check, ARankIsShortOnlyIfItHasStopped) {
  MadeUp behind{{reduction(1)}, {{0, 4}}, 1};
  EXPECT_THAT(checked({{{reduction(1)}, {{0, 5}}}, behind}),
              HasSubstr("rank 1: exited without it"));
  behind.ending = ir::dump::Ending::kOpen;
  EXPECT_THAT(checked({{{reduction(1)}, {{0, 5}}}, behind}),
              AllOf(HasSubstr("Nothing is wrong"), HasSubstr("Rank 1 has not ended its dump")));
}

TEST(Check, FindsACycleInTheMiddleOfALoop) {
  const std::vector graphs{reduction(1, 1), reduction(1, 2)};
  const auto steps = [](int64_t count) {
    return ir::dump::Stretch{.count = count, .body = {{0}, {1}}};
  };
  EXPECT_THAT(checked({{graphs, {steps(kBillion)}}, {graphs, {steps(kBillion)}, 1}}),
              HasSubstr("Nothing"));
  EXPECT_THAT(
      checked({{graphs, {steps(kBillion)}},
               {graphs, {steps(500), {1}, {0}, steps(kBillion - 501)}, 1}}),
      AllOf(HasSubstr("rank 0 calls collective 500 of group 1"),
            HasSubstr("rank 1 calls collective 500 of group 2"), Not(HasSubstr("diverge"))));
}

TEST(Check, MatchesSendsWithReceives) {
  const std::string send =
      "input %0: f32[3]\n%1: u8[0] = exchange %0 size=2 list=[1]\n%2 = wait %1";
  const auto receive = [](int elements) {
    return fmt::format("%0: f32[{}], %1: u8[0] = exchange size=2 list=[0]\n%2, %3 = wait %0, %1",
                       elements);
  };
  EXPECT_THAT(checked({{{send}}, {{receive(3)}, {{0}}, 1}}), HasSubstr("Nothing"));
  EXPECT_THAT(
      checked({{{send}}, {{receive(4)}, {{0}}, 1}}),
      AllOf(HasSubstr("send 0 from rank 0 to rank 1"), HasSubstr("rank 1: a receive of f32[4]")));
}

TEST(Check, SaysWhichRanksItHasNotSeen) {
  EXPECT_THAT(checked({{{reduction(1)}, {{0}}, 1, 6}}),
              HasSubstr("No dump was read for ranks 0, 2-5."));
}

TEST(Sequence, AgreesWithTheUnrolledHistory) {
  std::mt19937 random(1);
  const Sequence::Tokens tokens{{1}, {}, {1, 2}, {2}};
  for (int round = 0; round < 200; ++round) {
    History histories[2];
    std::vector<uint64_t> items[2];
    for (int i = 0; i < 80; ++i) {
      const auto usual = static_cast<int32_t>(random() % 8 == 0 ? random() % 4 : i % 3);
      for (const int side : {0, 1}) {
        const int32_t flush = random() % 150 == 0 ? 3 : usual;
        append(histories[side], flush);
        items[side].insert(items[side].end(), tokens[flush].begin(), tokens[flush].end());
      }
    }
    const Sequence a(histories[0], tokens, 0);
    const auto [left, right] = std::ranges::mismatch(items[0], items[1]);
    const bool differs = left != items[0].end() && right != items[1].end();
    ASSERT_EQ(first_difference(a, Sequence(histories[1], tokens, 0)),
              differs ? std::optional(left - items[0].begin()) : std::nullopt);
    for (int64_t number = 0; number < a.end(); ++number) {
      ASSERT_EQ(tokens[a.locate(number)->flush][a.locate(number)->item], items[0][number]);
    }
  }
}

TEST(Sequence, LooksPastWhatHasLostItsOrder) {
  const Sequence::Tokens tokens{{1}, {2}};
  const Sequence whole({{.count = 10, .body = {{0}, {1}}}}, tokens, 0);
  const ir::dump::Stretch gap{.body = {{0, 5}, {1, 5}}, .is_unordered = true};
  EXPECT_EQ(first_difference(whole, Sequence({{0}, {1}, gap, {0}, {1}}, tokens, 0)), std::nullopt);
  EXPECT_EQ(first_difference(whole, Sequence({{0}, {1}, gap, {0, 2}}, tokens, 0)), 13);
}

}  // namespace
}  // namespace tarry
