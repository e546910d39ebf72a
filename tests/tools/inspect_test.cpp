// The commands that read dumps, called as a user would call them.
#include <nlohmann/json.hpp>

#include <fstream>

#include "tests/support/scratch.h"
#include "tests/tools/made_up.h"
#include "tests/tools/shell.h"

namespace tarry {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr char kGraph[] = R"(input %0: f32[250, 1000] donated
input %1: f32[1000]
%2 = all_reduce %0 size=2 op=sum
%3 = wait %2
%4 = all_reduce %1 size=2 op=sum
%5 = wait %4
%6 = mul %3, $0
%7 = exp %6
output %5, %7
)";

constexpr const char* kCommands[] = {"show", "stats",     "explain", "check", "diff --plan 0,0",
                                     "opt",  "view -o -", "simulate"};

class Inspect : public testing::Test {
 protected:
  Inspect() { write("graph.txt", kGraph); }

  void write(const std::string& name, const std::string& bytes) const {
    std::ofstream(scratch_ / name, std::ios::binary) << bytes;
  }
  // `sample` is the checked-in dump of format version 1.
  Transcript run(const std::string& script) const {
    return shell(fmt::format(R"((cd {} && ln -sfn "$TESTS/samples/version-1" sample && {{ {}; }}))",
                             scratch_ / "", script));
  }
  std::string text(const std::string& script) const {
    const Transcript transcript = run(script);
    std::string all;
    for (const std::string& line : transcript.lines) all += line + '\n';
    EXPECT_EQ(transcript.status, 0) << all;
    return all;
  }
  json parsed(const std::string& arguments) const {
    return json::parse(text("tarry " + arguments));
  }
  void expect_refused(const std::string& arguments, const std::string& cause) const {
    const Transcript transcript = run("tarry " + arguments);
    EXPECT_EQ(transcript.status, 2) << arguments;
    EXPECT_THAT(transcript.lines, ElementsAre(HasSubstr(cause))) << arguments;
  }

  const test::Scratch scratch_;
};

TEST_F(Inspect, ADumpOfFormatVersion1OpensWhole) {
  for (const char* command : kCommands)
    EXPECT_NE(text(fmt::format("tarry {} sample", command)), "");
  const json rank = parsed("stats sample --json")["ranks"][1];
  EXPECT_EQ(rank["totals"]["flushes"], 20);
  EXPECT_EQ(rank["totals"]["collectives"], 124);
  EXPECT_EQ(rank["cache_hits"], 18);
  EXPECT_EQ(rank["step"]["times"], "measured");
  EXPECT_EQ(rank["groups"][0]["ranks"], json({0, 1}));
  EXPECT_THAT(text("tarry explain sample waits"),
              HasSubstr("its first consumer is: sqrt at mistakes.cpp:27"));
  EXPECT_THAT(text("tarry show sample --plan 1"),
              HasSubstr("// Linear at mistakes.cpp:29 in head"));
}

TEST_F(Inspect, EachCommandHasHelpWithAnExample) {
  for (const std::string command : kCommands) {
    const std::string name = command.substr(0, command.find(' '));
    EXPECT_THAT(text("tarry " + name + " --help"), HasSubstr("Example: tarry " + name));
    EXPECT_EQ(run("tarry " + name).status, 2);
    EXPECT_EQ(run("tarry " + name + " sample --fast").status, 2);
    if (name == "view") continue;
    EXPECT_TRUE(parsed(command + " sample --json").is_object());
  }
}

TEST_F(Inspect, AnUnreadableInputGetsOneLine) {
  std::string bytes = MadeUp{{kGraph}}.bytes();
  write("stub", bytes.substr(0, 20));
  bytes[8] = 9;
  write("newer", bytes);
  write("picture", std::string("\x89PNG\r\n\0\0", 8));
  write("empty", "");
  write("wide", std::string("\xff\xfei\0", 4));
  write("unknown", "input %0: f32[1]\n%1 = warp %0\n");
  write("cyclic", "%0 = neg %1\n%1 = neg %0\n");
  run("mkdir bare; truncate -s 1G huge");
  for (const char* command : kCommands) {
    for (const auto& [file, cause] : std::map<std::string, std::string>{
             {"absent", "No such file"},
             {"bare", "the folder holds no *.tarry file"},
             {"stub", "it is cut short"},
             {"newer", "it has format version 9"},
             {"picture", "it is neither a Tarry dump nor text"},
             {"empty", "it is empty"},
             {"wide", "it is UTF-16"},
             {"huge", "it is over the limit of 512 MiB"},
             {"unknown", "line 2, column 6: there is no op 'warp'"},
             {"cyclic",
              "line 1, column 10: %1 is used before it is defined: the graph is cyclic"}}) {
      expect_refused(fmt::format("{} {}", command, file), fmt::format("{}: {}", file, cause));
    }
  }
}

TEST_F(Inspect, AWrongChoiceGetsOneLine) {
  expect_refused("show sample --rank 2", "there is no rank 2, only 0, 1");
  expect_refused("show sample --plan 7", "there is no plan 7");
  expect_refused("explain sample plans --plan -1", "there is no plan -1");
  expect_refused("show sample --stage late", "there is no pass 'late'; there are simplify");
  expect_refused("diff graph.txt", "only one side");
  expect_refused("simulate sample --bandwidth 10", "--bandwidth takes a rate");
  expect_refused("simulate sample --latency nanus", "--latency takes a time");
  expect_refused("simulate sample --ranks 8 --group 5", "no collective on group 5");
  expect_refused("view graph.txt -o graph.txt --format dot", "would replace the input");
  expect_refused("view sample -o step.png", "not .png");
  expect_refused("show sample --memory --json", "--memory is for");
  expect_refused("view sample -o absent/page.html", "cannot write absent/page.html");
  expect_refused("show sample >/dev/full", "No space left");
}

TEST_F(Inspect, AnIllegalGraphIsAFindingOnlyForCheck) {
  write("lost", "input %0: f32[1]\n\n  %1 = all_reduce %0 size=2 op=sum\n");
  expect_refused("show lost", "lost: plan 0 is not legal: line 3, column 3: %1 is in flight");
  const Transcript transcript = run("tarry check lost");
  EXPECT_EQ(transcript.status, 1);
  EXPECT_THAT(transcript.lines, ElementsAre(HasSubstr("line 3, column 3: %1 is in flight")));
}

TEST_F(Inspect, ADamagedRankDoesNotHideTheRest) {
  run("mkdir hurt; cp sample/* hurt; chmod u+w hurt/*; truncate -s -9 hurt/rank-0.tarry; echo x "
      ">hurt/rank-1.tarry");
  EXPECT_THAT(
      text("tarry show hurt"),
      AllOf(HasSubstr("rank-0.tarry: it is cut short after"), HasSubstr("read 2 whole plans"),
            HasSubstr("rank-1.tarry: it is not a Tarry dump; left out"),
            HasSubstr("plan 1, as planned")));
  const Transcript checked = run("tarry check hurt --json 2>/dev/null");
  EXPECT_EQ(checked.status, 1);
  EXPECT_THAT(checked.lines, testing::Contains(HasSubstr("incomplete")).Times(2));
}

TEST_F(Inspect, TextMayHaveCrlfABomTabsAndBlankLines) {
  const std::string expected = text("tarry opt graph.txt --json");
  run(R"(printf '\357\273\277' >odd.txt; sed 's/ /\t/g; s/$/\r\n\r/' graph.txt >>odd.txt)");
  EXPECT_EQ(text("tarry opt odd.txt --json"), expected);
}

TEST_F(Inspect, ShowGivesAnyStageInAFormThatParsesBack) {
  EXPECT_THAT(text("tarry show graph.txt --stage recorded"),
              HasSubstr("= exp %6  // graph.txt:8\n"));
  EXPECT_THAT(text("tarry show graph.txt --stage fuse_kernels"),
              AllOf(HasSubstr("fused"), Not(HasSubstr("join"))));
  EXPECT_THAT(text("tarry show graph.txt --collectives"),
              AllOf(HasSubstr("comm 0: %4"), HasSubstr("// 1 kernel\n"), Not(HasSubstr("exp"))));
  for (const char* stage : {"recorded", "schedule"}) {
    EXPECT_EQ(parsed(fmt::format("show sample --plan 1 --stage {} | tarry stats /dev/stdin --json",
                                 stage))["ranks"][0]["step"]["kernels"],
              parsed("stats sample --json")["ranks"][0]["step"]["kernels"]);
  }
}

TEST_F(Inspect, StatsCountsEachByteOnce) {
  const json rank = parsed("stats graph.txt --json")["ranks"][0];
  EXPECT_EQ(rank["totals"]["launches"], 1);
  EXPECT_EQ(rank["totals"]["times"], "predicted");
  EXPECT_EQ(rank["groups"][0]["payload_bytes"], 1'004'000);
  write("chain",
        "input %0: f32[100] donated\n%1 = exp %0\n%2 = cumsum %1 dim=0\n%3 = neg %2\noutput %3");
  EXPECT_EQ(parsed("stats chain --json")["ranks"][0]["peak_bytes"], 800);
}

TEST_F(Inspect, ExplainNamesTheReaderWithinAFusedConsumer) {
  EXPECT_THAT(text("tarry explain graph.txt waits"),
              HasSubstr("its first consumer is: graph.txt:7\n"));
  EXPECT_THAT(text("tarry explain graph.txt buckets --line some/folder/graph.txt:3"),
              HasSubstr("bucket ends: so does the graph"));
  EXPECT_EQ(text("tarry explain graph.txt --line graph.txt:33"),
            "There is nothing to explain at that line.\n");
}

TEST_F(Inspect, OptRunsTheNamedPassesWithTheOptionsGiven) {
  const auto after = [&](const std::string& options) {
    return parsed("opt graph.txt --json --passes simplify,bucket_collectives " +
                  options)["plans"][0]["stages"];
  };
  EXPECT_EQ(after("")[0]["changed"], false);
  EXPECT_THAT(after("")[1]["graph"].get<std::string>(),
              AllOf(HasSubstr("join"), Not(HasSubstr("fused"))));
  EXPECT_THAT(after("--bucket-kib 64")[1]["graph"].get<std::string>(), Not(HasSubstr("join")));
  EXPECT_THAT(text("tarry opt graph.txt --passes bucket_collectives --overlap-mib 0"),
              HasSubstr("too much memory"));
}

TEST_F(Inspect, DiffComparesRanksPlansAndRuns) {
  EXPECT_EQ(parsed("diff sample --json")["same"], true);
  EXPECT_EQ(parsed("diff sample --plan 0,1 --json")["same"], false);
  run("sed 's/exp %6/log %6/' graph.txt >other.txt");
  EXPECT_THAT(text("tarry diff graph.txt other.txt"),
              AllOf(HasSubstr("the op is 'log', not 'exp': other.txt:8"),
                    HasSubstr("\n- exp(f32[250, 1000]) -> f32[250, 1000]  // graph.txt:8\n"),
                    HasSubstr("\n+ log(f32[250, 1000]) -> f32[250, 1000]  // other.txt:8\n")));
}

TEST_F(Inspect, DiffLooksIntoBodiesAndPastTheNumbersOfValues) {
  const auto graph = [](int first, const std::string& body) {
    return fmt::format(
        "input %{0}: f32[2]\n%9: f32[2] = fused %{0}, $0 {{\nr2: f32 = {1}\nyield r2\n}}\noutput "
        "%9",
        first, body);
  };
  write("a", graph(0, "sub r0, r1"));
  write("b", graph(5, "sub r0, r1"));
  write("c", graph(0, "sub r1, r0"));
  EXPECT_EQ(parsed("diff a b --json")["same"], true);
  EXPECT_THAT(text("tarry diff a c"), HasSubstr("its body is another"));
  run("tarry opt graph.txt >planned.txt");
  EXPECT_EQ(parsed("diff graph.txt planned.txt --json")["same"], false);
  EXPECT_EQ(parsed("diff graph.txt planned.txt --stage planned --json")["same"], true);
}

TEST_F(Inspect, RanksMayHaveDifferentPlans) {
  run("mkdir job");
  write("job/rank-0.tarry", MadeUp{{kGraph}, {{0, 5}}}.bytes());
  write("job/rank-1.tarry", MadeUp{{kGraph, "%0: f32[1] = empty"}, {{0, 5}, {1}}, 1}.bytes());
  EXPECT_THAT(text("tarry diff job"),
              HasSubstr("These are the same.\nIn the whole dump, only + has plan 1."));
  EXPECT_EQ(parsed("stats job --plan 1 --json")["ranks"][0]["rank"], 1);
  EXPECT_THAT(run("tarry view job --plan 0,1 --rank 1 --format dot | grep -c digraph").lines,
              ElementsAre("1"));
}

TEST_F(Inspect, OptPlansAPlannedGraphAgain) {
  const std::string graph = R"("$TESTS/../fuzz/text_seeds/planned.txt")";
  EXPECT_THAT(text("tarry opt " + graph + " --passes launch_early,launch_early"),
              HasSubstr("output"));
  EXPECT_THAT(text("tarry opt " + graph + " --bucket-kib 0"), Not(HasSubstr("join")));
}

TEST_F(Inspect, DiffStaysExactAcrossItsWindows) {
  std::string before, after;
  for (int i = 0; i < 5000; ++i) {
    const std::string node = fmt::format("%{0}: f32[{0}] = empty\n", i);
    if (i != 1999) before += node;
    if (i != 10 && i != 4500) after += node;
  }
  write("before", before);
  write("after", after);
  EXPECT_EQ(parsed("diff before after --json")["edits"].size(), 3);
}

TEST_F(Inspect, SimulateChangesTheLinkAndKeepsTheKernels) {
  const json slow = parsed("simulate graph.txt --bandwidth 8Mbit/s --latency 1ms --json");
  EXPECT_NEAR(slow["predicted"]["comm_seconds"], 1.004 + 0.001, 1e-9);
  const json many =
      parsed("simulate graph.txt --bandwidth 1MB/s --latency 1ms --ranks 1024 --json");
  EXPECT_NEAR(many["predicted"]["exposed_seconds"], 1.004 * 2 * 1023 / 1024 + 0.01, 1e-9);
  const json replanned = parsed("simulate sample --bucket-kib 1 --json");
  EXPECT_GT(replanned["predicted"]["launches"], replanned["as_dumped"]["launches"]);
  EXPECT_NEAR(replanned["predicted"]["compute_seconds"], replanned["as_dumped"]["compute_seconds"],
              1e-5);
  EXPECT_THAT(text("tarry simulate sample"), HasSubstr("A prediction"));
}

TEST_F(Inspect, ColourIsOnlyForATerminal) {
  const auto on_terminal = [&](const std::string& variables) {
    return text(variables + R"( script -qec '"$TARRY" check sample' /dev/null </dev/null)");
  };
  EXPECT_THAT(text("tarry check sample"), Not(HasSubstr("\x1b")));
  EXPECT_THAT(on_terminal("TERM=xterm NO_COLOR="), HasSubstr("\x1b[32m"));
  EXPECT_THAT(on_terminal("TERM=xterm NO_COLOR=1"), Not(HasSubstr("\x1b")));
}

TEST_F(Inspect, TheTraceHasALaneForEachStream) {
  const json events = parsed("view sample --format perfetto")["traceEvents"];
  std::set<std::string> lanes;
  int launches = 0;
  for (const json& event : events) {
    if (event["name"] == "thread_name") lanes.insert(event["args"]["name"].get<std::string>());
    launches += event["ph"] == "X" && event["tid"] == 1 && event["pid"] == 1 ? 1 : 0;
  }
  EXPECT_THAT(lanes, ElementsAre("compute", "group 0"));
  EXPECT_EQ(launches, parsed("stats sample --json")["ranks"][1]["step"]["launches"]);
}

class Names : public Inspect {
 protected:
  Names() { write("odd", MadeUp{.graphs = {kGraph}, .name = markup_ + "\x1b[2J\n"}.bytes()); }

  const std::string markup_ = R"(</script><!--<img src=x onerror="window.wasRun=1">"]; \N &amp;)";
  const std::string shown_ = markup_ + R"(\x1b[2J\x0a)";
};

TEST_F(Names, StayTextOnATerminalAndInJson) {
  for (const char* command : kCommands) {
    EXPECT_THAT(text(fmt::format("tarry {} odd", command)), Not(HasSubstr("\x1b"))) << command;
  }
  EXPECT_THAT(text("tarry show odd"), HasSubstr(shown_));
  EXPECT_EQ(parsed("show odd --json")["plans"][0]["nodes"][0]["call"]["module"], shown_);
}

TEST_F(Names, StayTextInGraphviz) {
  if (run("command -v dot").status != 0) GTEST_SKIP() << "Graphviz is not installed";
  const json drawn = parsed("view odd --format dot | dot -Tjson");
  EXPECT_EQ(drawn["edges"].size(), 5);
  EXPECT_THAT(drawn["objects"].back()["_ldraw_"].back()["text"].get<std::string>(),
              testing::StartsWith(shown_));
}

// Opens the page with page_probe.js added, and gives what that saw. No name resolves, so the
// browser can reach nothing.
constexpr char kProbe[] = R"sh(
  { echo '<script>'; cat "$TESTS/page_probe.js"; echo '</script>'; } >>tarry.html
  HOME=$PWD chromium --headless --no-sandbox --disable-gpu --disable-dev-shm-usage --no-proxy-server \
    --disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' --window-size=1200,900 \
    --dump-dom "file://$PWD/tarry.html" 2>/dev/null | sed -n 's/.*data-seen="\([^"]*\)".*/\1/p' | base64 -d)sh";

class Page : public Names {
 protected:
  void SetUp() override {
    if (run("command -v chromium").status != 0) GTEST_SKIP() << "Chromium is not installed";
  }
  json seen(const std::string& input) const {
    return parsed("view " + input + " >/dev/null" + kProbe);
  }
};

TEST_F(Page, AnswersClicksKeysAndTheWheel) {
  const json page = seen("sample");
  EXPECT_THAT(page["summary"].get<std::string>(),
              AllOf(HasSubstr("measured"), HasSubstr("6 collectives")));
  EXPECT_EQ(page["scenes"], 4);
  EXPECT_GT(page["computePixels"], 100);
  EXPECT_GT(page["commPixels"], 0);
  EXPECT_GT(page["memoryPixels"], 100);
  EXPECT_THAT(page["afterClickOnLaunch"].get<std::string>(),
              AllOf(HasSubstr("all_reduce at mistakes.cpp:26"), HasSubstr("bucket ends")));
  EXPECT_THAT(page["afterClickOnWait"].get<std::string>(),
              HasSubstr("first consumer is: sqrt at mistakes.cpp:27"));
  EXPECT_NE(page["afterArrowKey"], page["afterClickOnWait"]);
  EXPECT_THAT(page["afterClickOnFirstRecorded"].get<std::string>(),
              HasSubstr("randn at mistakes.cpp:24"));
  EXPECT_LT(page["shareInViewAfterWheel"], 0.5);
  EXPECT_THAT(page["summaryOfLastScene"].get<std::string>(), HasSubstr("10 collectives"));
  EXPECT_EQ(page["requests"], 0);
}

TEST_F(Page, KeepsNamesAsText) {
  const json page = seen("odd");
  EXPECT_EQ(page["program"], shown_);
  EXPECT_THAT(page["afterClickOnWait"].get<std::string>(), HasSubstr(shown_));
  EXPECT_EQ(page["hasMarkupRun"], false);
}

}  // namespace
}  // namespace tarry
