#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>

#include "tests/tools/shell.h"
#include "tools/launcher/cores.h"

namespace tarry {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;
using testing::UnorderedElementsAreArray;

// Starts two ranks in the background, each with a child, and waits until all four are there.
constexpr char kStartSleepers[] = R"(
  "$TARRY" launch -n 2 -- sh -c 'sleep 300 & echo $$ $! >pids$RANK; wait' &
  launcher=$!
  await pids0 pids1
)";

TEST(Cli, PrintsItsVersion) {
  const Transcript transcript = shell("tarry --version");
  EXPECT_EQ(transcript.status, 0);
  EXPECT_THAT(transcript.lines,
              ElementsAre(testing::MatchesRegex("tarry [0-9]+\\.[0-9]+\\.[0-9]+")));
}

TEST(Cli, AWrongCallExitsWith2) {
  for (const char* arguments :
       {"", "fly", "launch -- true", "launch -n 2", "launch -n 0 -- true", "launch -n two -- true",
        "launch --fast -n 2 -- true", "launch -n 1 --node-rank 1 -- true",
        "launch -n 1 --nnodes 2 -- true", "launch -n 1 --master-port 0 -- true"}) {
    const Transcript transcript = shell(fmt::format("tarry {}", arguments));
    EXPECT_EQ(transcript.status, 2) << arguments;
    EXPECT_THAT(transcript.lines, testing::Contains(HasSubstr("--help"))) << arguments;
  }
}

TEST(Launch, NamesAMasterForC10d) {
  const Transcript transcript = shell(R"(
    unset MASTER_ADDR MASTER_PORT
    tarry launch -n 1 -- sh -c 'echo $MASTER_ADDR:$MASTER_PORT'
    MASTER_PORT=7 tarry launch -n 1 --master-addr ::1 -- sh -c 'echo $MASTER_ADDR $MASTER_PORT')");
  EXPECT_THAT(transcript.lines, ElementsAre(testing::MatchesRegex("127.0.0.1:[0-9]+"), "::1 7"));
}

TEST(Launch, GivesEachRankItsPlace) {
  const Transcript transcript = shell(
      "RANK=9 tarry launch -n 2 -- sh -c 'echo $RANK $LOCAL_RANK $WORLD_SIZE $LOCAL_WORLD_SIZE'");
  EXPECT_EQ(transcript.status, 0);
  EXPECT_THAT(transcript.lines, UnorderedElementsAre("0 0 2 2", "1 1 2 2"));
}

TEST(Launch, NamesEachJobAfresh) {
  const Transcript transcript =
      shell("for i in 1 2; do tarry launch -n 2 -- printenv TARRY_JOB; done");
  ASSERT_EQ(transcript.lines.size(), 4);
  EXPECT_EQ(transcript.lines[0], transcript.lines[1]);
  EXPECT_NE(transcript.lines[1], transcript.lines[2]);
}

TEST(Launch, NamesAJobOfSeveralNodesAsAskedOrAfterItsProgram) {
  const std::string launch = "tarry launch -n 1 --nnodes 2 --master-addr 127.0.0.1 ";
  const std::string program = " -- /usr/bin/printenv TARRY_JOB; ";
  EXPECT_THAT(shell("unset TARRY_JOB; " + launch + program + "export TARRY_JOB=inherited; " +
                    launch + program + launch + "--job given" + program)
                  .lines,
              ElementsAre("printenv", "inherited", "given"));
}

TEST(Launch, PassesArgumentsUntouched) {
  for (const char* separator : {"--", ""}) {
    const Transcript transcript = shell(fmt::format(
        "tarry launch -n 1 {} printf '<%s>' -n 3 --help '' 'a b' -- '[x,y]' launch", separator));
    EXPECT_THAT(transcript.lines, ElementsAre("<-n><3><--help><><a b><--><[x,y]><launch>"));
  }
}

TEST(Launch, LabelsWholeLinesOfStderrAndLeavesStdoutAlone) {
  const Transcript transcript = shell(R"(
    tarry launch -n 2 -- sh -c 'echo out; printf "one " >&2; sleep 0.1; printf "line\nend" >&2' >out
    cat out)");
  EXPECT_THAT(transcript.lines,
              UnorderedElementsAre("out", "out", "[rank 0] one line", "[rank 0] end",
                                   "[rank 1] one line", "[rank 1] end"));
}

TEST(Launch, LosesNoneOfAFloodOfStderr) {
  const Transcript transcript = shell(R"(
    tarry launch -n 2 -- sh -c 'seq 50000 >&2' 2>&1 | grep -cx '\[rank [01]\] [0-9]*')");
  EXPECT_THAT(transcript.lines, ElementsAre("100000"));
}

TEST(Launch, GivesStdinToRank0Only) {
  const Transcript transcript = shell(R"sh(
    echo input | tarry launch -n 2 -- sh -c '
      [ $RANK = 1 ] || until [ -e 1 ]; do sleep 0.01; done; echo "$RANK:$(cat)"; touch $RANK')sh");
  EXPECT_THAT(transcript.lines, ElementsAre("1:", "0:input"));
}

TEST(Launch, PinsRanksInRotationWhenTheyOutnumberCores) {
  const std::vector<int> cores = launcher::allowed_cores();
  std::vector<std::string> expected(cores.size() + 1);
  for (size_t rank = 0; rank < expected.size(); ++rank) {
    expected[rank] = fmt::format("{} Cpus_allowed_list: {}", rank, cores[rank % cores.size()]);
  }
  const Transcript transcript = shell(fmt::format(
      "tarry launch -n {} -- sh -c 'echo $RANK $(grep Cpus_allowed_list /proc/$$/status)'",
      expected.size()));
  EXPECT_THAT(transcript.lines, UnorderedElementsAreArray(expected));
}

TEST(Launch, SharesCoresOutEvenly) {
  const std::vector<int> cores = {0, 4, 1, 5, 2};
  EXPECT_EQ(launcher::share_of(cores, 0, 1), cores);
  EXPECT_THAT(launcher::share_of(cores, 0, 2), ElementsAre(0, 4));
  EXPECT_THAT(launcher::share_of(cores, 1, 2), ElementsAre(1, 5, 2));
  EXPECT_THAT(launcher::share_of(cores, 6, 8), ElementsAre(4));
}

TEST(Launch, AFailureStopsEvenRanksThatIgnoreTermAndTheirChildren) {
  const Transcript transcript = shell(R"(
    tarry launch -n 3 -- sh -c '
      if [ $RANK = 1 ]; then until [ -s pids0 -a -s pids2 ]; do sleep 0.01; done; exit 7; fi
      [ $RANK = 2 ] && trap "" TERM
      sleep 300 & echo $$ $! >pids$RANK; wait'
    echo $?; gone $(cat pids*))");
  EXPECT_THAT(
      transcript.lines,
      ElementsAre("[launch] rank 1 failed first: it exited with status 7; stopped ranks 0 and 2",
                  "7", "gone"));
}

TEST(Launch, ReportsASignalAndLetsTheOthersSpeakFirst) {
  const Transcript transcript = shell(R"(
    tarry launch -n 2 -- sh -c '
      if [ $RANK = 1 ]; then echo $$ >pid; kill -KILL $$; fi
      until grep -qs "^State:.Z" /proc/$(cat pid 2>&-)/status; do sleep 0.01; done
      echo lost my peer >&2; exit 1')");
  EXPECT_EQ(transcript.status, 128 + SIGKILL);
  EXPECT_THAT(transcript.lines,
              ElementsAre("[rank 0] lost my peer",
                          "[launch] rank 1 failed first: it was killed by signal 9 (Killed)"));
}

TEST(Launch, AnInterruptStopsEverything) {
  const auto interrupt = [](const char* signal) {
    return shell(fmt::format("{} kill -{} $launcher; wait $launcher; echo $?; gone $(cat pids*)",
                             kStartSleepers, signal))
        .lines;
  };
  EXPECT_THAT(
      interrupt("INT"),
      ElementsAre("[launch] received signal 2 (Interrupt); stopped ranks 0 and 1", "130", "gone"));
  EXPECT_THAT(interrupt("TERM"), ElementsAre(HasSubstr("signal 15"), "143", "gone"));
}

TEST(Launch, RanksAndTheirChildrenDieWithTheLauncher) {
  const Transcript transcript =
      shell(kStartSleepers + std::string("kill -KILL $launcher; gone $(cat pids*)"));
  EXPECT_THAT(transcript.lines, testing::Contains("gone"));
}

TEST(Launch, SuspendsAndResumesItsRanksWithItself) {
  const Transcript transcript = shell(kStartSleepers + std::string(R"(
    kill -TSTP $launcher
    for pid in $launcher $(cat pids*); do until in_state T $pid; do sleep 0.01; done; done
    kill -CONT $launcher
    for pid in $(cat pids*); do until in_state S $pid; do sleep 0.01; done; done
    echo resumed; kill $launcher; wait)"));
  EXPECT_THAT(transcript.lines, ElementsAre("resumed", HasSubstr("stopped ranks 0 and 1")));
}

TEST(Launch, ASuccessfulJobLeavesNoChildBehind) {
  const Transcript transcript = shell(
      "tarry launch -n 2 -- sh -c 'sleep 300 & echo $! >pid$RANK'; echo $?; gone $(cat pid*)");
  EXPECT_THAT(transcript.lines, ElementsAre("0", "gone"));
}

TEST(Launch, AProgramThatCannotRunIsOneLine) {
  const Transcript missing = shell("tarry launch -n 4 -- ./absent");
  EXPECT_EQ(missing.status, 127);
  EXPECT_THAT(missing.lines,
              ElementsAre("[launch] cannot run \"./absent\": No such file or directory"));
  const Transcript plain = shell("touch text; tarry launch -n 4 -- ./text");
  EXPECT_EQ(plain.status, 126);
  EXPECT_THAT(plain.lines, ElementsAre("[launch] cannot run \"./text\": Permission denied"));
}

}  // namespace
}  // namespace tarry
