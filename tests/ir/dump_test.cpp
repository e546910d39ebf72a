#include <random>

#include "ir/dump/printable.h"
#include "ir/dump/read.h"
#include "ir/dump/write.h"
#include "ir/ops/ops.h"
#include "tests/ir/pass_testing.h"

namespace tarry::ir::dump {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

History history_of(const std::vector<int32_t>& flushes) {
  History history;
  for (const int32_t flush : flushes) append(history, flush);
  return history;
}

void unroll(const History& history, std::vector<int32_t>& flushes) {
  for (const Stretch& stretch : history) {
    for (int64_t i = 0; i < stretch.count; ++i) {
      stretch.is_loop() ? unroll(stretch.body, flushes) : flushes.push_back(stretch.flush);
    }
  }
}

std::vector<int32_t> unrolled(const History& history) {
  std::vector<int32_t> flushes;
  unroll(history, flushes);
  return flushes;
}

TEST(History, FoldsLoopsWithinLoops) {
  History history = history_of({0});
  for (int epoch = 0; epoch < 30; ++epoch) {
    for (int step = 0; step < 100; ++step) {
      for (const int32_t flush : {1, 1, 1, 2}) append(history, flush);
    }
    append(history, 3);
  }
  const Stretch steps{.count = 100, .body = {{1, 3}, {2}}};
  EXPECT_THAT(history, ElementsAre(Stretch{0}, Stretch{.count = 30, .body = {steps, {3}}}));
}

TEST(History, LosesNothingOfAShortRun) {
  std::mt19937 random(0);
  for (int round = 0; round < 100; ++round) {
    std::vector<int32_t> flushes(random() % 400);
    for (int32_t& flush : flushes) flush = static_cast<int32_t>(random() % (2 + round % 3));
    ASSERT_EQ(unrolled(history_of(flushes)), flushes);
  }
}

TEST(History, KeepsTheEndsAndTheCountsOfALongIrregularRun) {
  std::mt19937 random(0);
  std::vector<int32_t> flushes(12'000);
  for (int32_t& flush : flushes) flush = static_cast<int32_t>(random() % 7);
  const History history = history_of(flushes);
  EXPECT_LT(history.size(), 2048);
  EXPECT_EQ(std::ranges::count(history, true, &Stretch::is_unordered), 1);
  const std::vector<int32_t> kept = unrolled(history);
  EXPECT_TRUE(std::equal(flushes.begin(), flushes.begin() + 512, kept.begin()));
  EXPECT_TRUE(std::equal(flushes.rbegin(), flushes.rbegin() + 1024, kept.rbegin()));
  for (int32_t flush = 0; flush < 7; ++flush) {
    EXPECT_EQ(std::ranges::count(kept, flush), std::ranges::count(flushes, flush));
  }
}

constexpr char kGraph[] = R"(
  input %0: f32[4, 4] donated
  %1 = exp %0
  %2 = all_reduce %1 size=2 op=sum
  %3 = wait %2
  %4 = mul %3{[2] [1] + $0}, $1
  %5 = neg %4
  output %5
  read %5)";

struct Writer {
  Graph recorded = parse_graph(kGraph);
  CompileOptions options{.link = {1e-3, 1e6}, .forced_bucket_bytes = 512, .skipped = {"simplify"}};
  Plan plan = compile(recorded, options);
  Flush flush{0, "a read", 0, {0, 0, 0, 0, 0}};
  Summary summary{Ending::kExited, "", "", {{0, {{0, 1}, 7}}}, {{0, 3}}, {1}, {}, 3, 64};

  std::string start() const {
    return encode(Header{"train", "job", 1, 2}) + encode(Call{"mul", "a.cpp:3", "blocks.0"}) +
           encode("cpu", options, recorded, plan);
  }
  std::string bytes() const { return start() + encode(flush) + encode(summary); }
};

void expect_refused(const std::string& bytes, const std::string& cause) {
  EXPECT_THAT([&] { read(bytes); }, ThrowsMessage<Error>(HasSubstr(cause)));
}

TEST(DumpFormat, GivesBackWhatWasWritten) {
  const Writer writer;
  const Dump dump = read(writer.bytes());
  EXPECT_EQ(dump.damage, "");
  EXPECT_EQ(dump.header.rank, 1);
  EXPECT_EQ(dump.calls.at(0).module, "blocks.0");
  const Compiled& compiled = dump.plans.at(0);
  EXPECT_EQ(to_text(compiled.recorded), to_text(writer.recorded));
  ASSERT_TRUE(compiled.plan) << compiled.problem;
  EXPECT_EQ(to_text(*compiled.plan, {.reasons = true}), to_text(writer.plan, {.reasons = true}));
  EXPECT_EQ(compiled.plan->graph.reasons.at(0).pass, "bucket_collectives");
  EXPECT_EQ(compiled.options.bucket_bytes(), 512);
  EXPECT_THAT(compiled.options.skipped, ElementsAre("simplify"));
  EXPECT_EQ(compiled.options.link.latency_seconds, 1e-3);
  EXPECT_EQ(dump.summary.history, writer.summary.history);
  EXPECT_EQ(dump.summary.groups.at(0).missed, 7);
}

TEST(DumpFormat, IsReadAsFarAsItIsWhole) {
  const Writer writer;
  const std::string bytes = writer.bytes();
  const size_t header = encode(Header{"train", "job", 1, 2}).size();
  for (size_t length = 1; length < header; ++length)
    expect_refused(bytes.substr(0, length), "cut short");
  for (size_t length = header; length < bytes.size(); ++length) {
    const Dump dump = read(bytes.substr(0, length));
    ASSERT_THAT(dump.damage, HasSubstr("cut short")) << length;
    ASSERT_EQ(dump.plans.size(), length >= writer.start().size() ? 1 : 0) << length;
  }
}

TEST(DumpFormat, KeepsTheLastWholeSummary) {
  Writer writer;
  std::string bytes = writer.bytes();
  writer.summary.history = {{0, 9}};
  bytes += encode(writer.summary);
  EXPECT_THAT(read(bytes).summary.history, ElementsAre(Stretch{0, 9}));
  EXPECT_EQ(read(bytes).damage, "");
  bytes.pop_back();
  EXPECT_THAT(read(bytes).summary.history, ElementsAre(Stretch{0, 3}));
  EXPECT_THAT(read(bytes).damage, HasSubstr("cut short"));
}

TEST(DumpFormat, StopsAtAGarbledRecord) {
  const Writer writer;
  std::string bytes = writer.bytes();
  bytes[writer.start().size() + 10] ^= 1;
  for (const std::string& each : {bytes, writer.start() + std::string(100, 0)}) {
    EXPECT_EQ(read(each).plans.size(), 1);
    EXPECT_EQ(read(each).damage,
              "it is garbled after " + std::to_string(writer.start().size()) + " bytes");
  }
}

TEST(DumpFormat, RefusesForeignFilesAndNewerVersions) {
  expect_refused("PK\3\4 and so on, and so on", "not a Tarry dump");
  std::string bytes = Writer().bytes();
  bytes[kMagic.size()] = 2;
  expect_refused(bytes, "format version 2, but this Tarry reads only up to 1");
}

TEST(DumpFormat, RefusesAnUnknownOpUnlessItIsTheUsers) {
  OpDef newer = ops::exp;
  newer.name = "warp";
  Writer writer;
  writer.recorded.nodes[0].op = &newer;
  expect_refused(writer.bytes(), "there is no op 'warp'");
  newer = user_defined_op("warp");
  EXPECT_THAT(to_text(read(writer.bytes()).plans.at(0).recorded), HasSubstr("= warp %0"));
}

TEST(DumpFormat, SaysWhyAPlanIsNotLegal) {
  const auto problem_after = [](const auto& change) {
    Writer writer;
    change(writer);
    const Dump dump = read(writer.bytes());
    EXPECT_FALSE(dump.plans.at(0).plan);
    return dump.plans.at(0).problem;
  };
  EXPECT_THAT(problem_after([](Writer& w) { w.recorded.nodes[0].operands[0].value = 3; }),
              HasSubstr("%3 is used before it is defined: the graph is cyclic"));
  EXPECT_THAT(problem_after([](Writer& w) { w.plan.blocks[0].bytes = 8; }),
              HasSubstr("does not fit"));
  EXPECT_THAT(problem_after([](Writer& w) { w.plan.steps[0].acquire.clear(); }),
              HasSubstr("has no memory"));
  EXPECT_THAT(problem_after([](Writer& w) { w.plan.steps[1].node = 0; }),
              HasSubstr("out of order"));
}

TEST(DumpFormat, RefusesWhatIsOverItsLimits) {
  const auto expect_limit = [](const std::string& cause, const auto& change) {
    Writer writer;
    change(writer);
    expect_refused(writer.bytes(), cause);
  };
  expect_limit("limit of 4 nested loops", [](Writer& w) {
    for (int i = 0; i < 5; ++i) w.summary.history = {{.count = 2, .body = w.summary.history}};
  });
  expect_limit("limit of 2^38 flushes", [](Writer& w) { w.summary.history[0].count = INT64_MAX; });
  expect_limit("limit of 1024", [](Writer& w) { w.recorded.values[0].shape = DimVector(1025); });
  expect_limit("limit of 2^56 bytes", [](Writer& w) {
    w.recorded.values.resize(100, {kFloat64, {int64_t{1} << 48}});
  });
  expect_limit("a flush makes no sense", [](Writer& w) { w.flush.calls[2] = 9; });
}

TEST(Printable, KeepsTextAndDisarmsAllElse) {
  EXPECT_EQ(printable("größe <b>\"层\" 🙂"), "größe <b>\"层\" 🙂");
  EXPECT_EQ(printable("a\x1b[2J\n\x7f"), R"(a\x1b[2J\x0a\x7f)");
  EXPECT_EQ(printable("\xc2\x9b|\xff|\xc0\xaf|\xe5\xb1"), R"(\xc2\x9b|\xff|\xc0\xaf|\xe5\xb1)");
  EXPECT_EQ(printable(std::string{'\xe2', '\x80', '\xae'}), R"(\xe2\x80\xae)");
  EXPECT_EQ(printable(std::string(5000, 'a')), std::string(kMaxNameBytes, 'a') + "...");
}

}  // namespace
}  // namespace tarry::ir::dump
