#include <gmock/gmock.h>

#include <future>

#include "tests/backend/source_line/callers.h"

namespace tarry::backend {
namespace {

void expect_line(Caller caller, const std::string& file) {
  EXPECT_EQ(source_line(caller.site), file + ":" + std::to_string(caller.line));
}

TEST(SourceLine, NamesTheFileAndLineOfTheCall) {
  expect_line({call_site(), __LINE__}, "source_line_test.cpp");
}

TEST(SourceLine, SkipsFramesInlinedFromLibraryHeaders) {
  expect_line(call_through_public_header(), "optimized.cpp");
  expect_line(call_through_standard_library(), "optimized.cpp");
}

TEST(SourceLine, StopsAtTheUsersOwnInlinedFunction) {
  expect_line(call_through_own_helper(), "optimized.cpp");
}

TEST(SourceLine, FallsBackOnTheFunctionAndAnOffset) {
  EXPECT_THAT(source_line(call_without_lines().site),
              testing::StartsWith("tarry::backend::call_without_lines()+0x"));
}

TEST(SourceLine, CopesWithAddressesThatAreNotCode) {
  EXPECT_EQ(source_line(nullptr), "an unknown line");
  const int on_the_stack = 0;
  EXPECT_THAT(source_line(&on_the_stack), testing::MatchesRegex("0x[0-9a-f]+"));
}

TEST(SourceLine, ServesSeveralThreads) {
  const auto resolve = [] {
    for (int i = 0; i < 20; ++i) expect_line(call_through_public_header(), "optimized.cpp");
  };
  auto other = std::async(std::launch::async, resolve);
  resolve();
  other.get();
}

}  // namespace
}  // namespace tarry::backend
