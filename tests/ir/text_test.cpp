#include "tests/ir/pass_testing.h"

namespace tarry::ir {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kEveryForm = R"(input %0: f32[2, 3] donated
input %1: f32[3]
%2: f32[2, 3] = add %0, %1{[2, 3] [0, 1]}
%3: f32[3] = sum %2 dims=[0]
fence
%4: f32[3] = all_reduce %3 group=1 size=2 op=premul_sum want=1
%5: f32[3] = all_reduce %1 group=1 size=2 op=premul_sum want=1 join
%6: f32[3], %7: f32[3] = wait %4, %5
%9: bf16[2], %10: f32[2] = fused %6{[2] [1] + $0}, $1 {
  r2: f32 = mul r0, r1
  r3: bf16 = cast r2
  yield r3, r2
}
%11: i64[], %12: u8[0] = exchange %7 size=3 list=[2, 1]
%13: i64[], %14: u8[0] = wait %11, %12
%15: f32[2] = fused_reduce %0 op=max dims=[1] {
  r1: f32 = abs r0
  yield r1
}
output %9, %13
read %9
)";

void expect_refused(const std::string& text, const std::string& message) {
  EXPECT_THAT([&] { parse_graph(text); }, ThrowsMessage<Error>(HasSubstr(message))) << text;
}

TEST(Text, PrintsWhatItParsed) { EXPECT_EQ(to_text(parse_graph(kEveryForm)), kEveryForm); }

TEST(Text, InfersResultTypes) {
  EXPECT_EQ(to_text(parse_graph("input %0: f16[4, 2]\n%1 = matmul %0, %0{[2, 4] [1, 2]}")),
            "input %0: f16[4, 2]\n%1: f16[4, 4] = matmul %0, %0{[2, 4] [1, 2]}\n");
}

TEST(Text, TakesFilesAsEditorsSaveThem) {
  std::string text = "\xEF\xBB\xBF// A title.\r\n\r\n";
  for (const char* c = kEveryForm; *c != '\0'; ++c) {
    text += *c == '\n' ? " // Why.\r\n\r\n\t" : *c == ' ' ? "\t " : std::string(1, *c);
  }
  EXPECT_EQ(to_text(parse_graph(text)), kEveryForm);
}

TEST(Text, EveryPrefixParsesOrThrows) {
  const std::string text = kEveryForm;
  int refused = 0;
  for (size_t length = 0; length < text.size(); ++length) {
    try {
      parse_graph(text.substr(0, length));
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, text.size() / 2);
}

TEST(Text, ErrorsGiveLineAndColumn) {
  expect_refused("input %0: f32[2]\n%1 = frobnicate %0", "line 2, column 6: there is no op");
  expect_refused("\n\ninput %0: f31[2]", "line 3, column 11: there is no dtype 'f31'");
  expect_refused("%1 = neg %0", "line 1, column 10: %0 is used before it is defined");
  expect_refused("input %0: f32[2", "column 16: expected ']'");
  expect_refused("input %99999999: f32[]", "numbers go from 0 to");
  expect_refused("input %0: f32[99999999999999999999]", "at most 64 bits");
}

TEST(Text, RefusesWrongAttributes) {
  const std::string input = "input %0: f32[2]\n";
  expect_refused(input + "%1 = cumsum %0", "cumsum needs 'dim'");
  expect_refused(input + "%1 = cumsum %0 axis=0", "cumsum has no 'axis'");
  expect_refused(input + "%1 = cumsum %0 dim=0 dim=0", "'dim' is given twice");
  expect_refused(input + "%1 = all_reduce %0 size=2 op=median", "there is no op 'median'");
}

TEST(ShapeRules, NameTheOpAndTheValues) {
  const std::string inputs = "input %0: f32[2, 3]\ninput %1: i64[2]\ninput %2: bool[2]\n";
  const auto expect = [&](const std::string& node, const std::string& message) {
    expect_refused(inputs + node, message);
  };
  expect("%3 = matmul %0, %0", "[matmul] cannot multiply f32[2, 3] by f32[2, 3]");
  expect("%3 = add %0, %1", "[add] operands f32[2, 3] and i64[2] must have one type");
  expect("%3 = exp %1", "[exp] is not defined for i64");
  expect("%3 = neg %0, %0", "[neg] takes 1 operands, but got 2");
  expect("%3 = where %1, %1, %1", "[where] operand 0 is i64[2], but must be bool[2]");
  expect("%3 = sum %0 dims=[2]", "[sum] dim 2 is out of range for shape [2, 3]");
  expect("%3 = sum %0 dims=[1, 0]", "[sum] dims [1, 0] must ascend");
  expect("%3 = max %0{[0, 3] [3, 1]} dims=[0]", "[max] dim 0 of shape [0, 3] is empty");
  expect("%3 = take %0, %1 dim=0", "[take] operand 1 is i64[2], but must be i64[2, 3]");
  expect("%3 = broadcast %0 size=2 root=2", "[broadcast] root 2 is not a rank of a group of 2");
  expect("%3 = all_reduce %0 size=2", "[all_reduce] needs a reduce op");
  expect("%3 = all_reduce %2 size=2 op=avg", "[all_reduce] cannot average bool");
  expect("%3 = reduce_scatter %0 size=3 op=sum", "operand 0 is f32[2, 3], but must be f32[3, 3]");
  expect("%3 = all_to_all %0 size=2 list=[1, 2, 1, 1]", "[1, 2] do not add up to the rows");
  expect("%3: f32[-1] = empty", "has a negative size");
  expect("%3: f32[4294967296, 4294967296] = empty", "has too many elements");
  expect("%3: f64[2, 3] = neg %0", "whose first result is f32[2, 3]");
}

TEST(Verify, RefusesViewsThatLeaveTheirValue) {
  const std::string input = "input %0: f32[6]\n";
  expect_refused(input + "%1 = neg %0{[2, 3] [4, 1]}", "a view that does not fit");
  expect_refused(input + "%1 = neg %0{[2] [-1]}", "a view that does not fit");
  expect_refused(input + "%1 = neg %0{[3] [4611686018427387904]}", "a view that does not fit");
  expect_refused(input + "%1 = all_gather %0{[3] [2]} size=2\n%2 = wait %1", "must read all of %0");
  expect_refused(input + "%1: f32[5] = update %0{[2] [1]}, %0{[2] [1]}", "the place of all of %0");
}

TEST(Verify, PairsStartsWithWaits) {
  const std::string start = "input %0: f32[2]\n%1 = all_reduce %0 size=2 op=sum\n";
  expect_refused("input %0: f32[2]\n%1 = wait %0", "the wait on %0 has no start");
  expect_refused(start, "%1 is in flight");
  expect_refused(start + "%2 = wait %1\n%3 = neg %1", "%1 is in flight");
  expect_refused(start + "%2 = wait %1\n%3 = wait %1", "%1 is in flight");
  expect_refused(start + "%2 = all_reduce %0 size=2 op=sum\n%3, %4 = wait %1, %2", "one bucket");
}

TEST(Verify, HoldsBucketsToTheWindowRule) {
  const std::string input = "input %0: f32[2]\n";
  expect_refused(input + R"(%1 = all_reduce %0 size=2 op=sum want=1
                            %2 = wait %1
                            %3 = all_reduce %0 size=2 op=max
                            %4 = wait %3)",
                 "the wait on %1 lies inside its window");
  expect_refused(input + R"(%1 = all_gather %0 size=2
                            %2 = neg %0
                            %3 = all_gather %2 size=2 want=0
                            %4 = wait %1
                            %5 = wait %3)",
                 "%2 is not ready before the window of %3");
  expect_refused(input + R"(%1 = all_reduce %0 size=2 op=sum want=1
                            %2 = all_reduce %0 group=1 size=2 op=sum
                            %3 = wait %1
                            %4 = wait %2)",
                 "%1 wants a slot of another group");
  expect_refused(input + R"(%1 = all_reduce %0 size=2 op=sum want=1
                            fence
                            %2 = all_reduce %0 size=2 op=sum want=1 join
                            %3, %4 = wait %1, %2)",
                 "a fence lies between");
}

TEST(Verify, ChecksFusedBodies) {
  const std::string head = "input %0: f32[2]\n%1: f32[2] = fused %0 {\n";
  expect_refused(head + "r1: f32 = neg r1\nyield r1\n}", "reads r1 before it is defined");
  expect_refused(head + "r1: f32 = lt r0, r0\nyield r1\n}", "lt gives bool[2], not f32[2]");
  expect_refused(head + "r1: f32 = neg r0\nyield r0\n}", "must yield a different instruction");
}

TEST(Verify, ChecksFusedReductions) {
  const auto expect = [](const std::string& node, const std::string& message) {
    expect_refused("input %0: f32[2]\n" + node + " {\nr2: bool = lt r0, r1\nyield r2\n}", message);
  };
  expect("%1: bool[] = fused_reduce $0, $1 op=max", "needs a tensor operand");
  expect("%1: bool[] = fused_reduce %0, %0{[1] [1]} op=max dims=[0]", "must be f32[2]");
  expect("%1: bool[] = fused_reduce %0, %0 op=sum dims=[0]", "[sum] is not defined for bool");
  expect("%1: bool[] = fused_reduce %0, %0 op=max dims=[1]", "dim 1 is out of range");
  expect("%1: f32[] = fused_reduce %0, %0 op=max dims=[0]", "of its dtype");
}

TEST(Verify, ChecksOutputs) {
  expect_refused("input %0: f32[]\noutput %0", "both an input and an output");
  expect_refused("input %0: f32[]\n%1 = neg %0\noutput %1, %1", "output twice");
  expect_refused("input %0: f32[]\n%1 = neg %0\nread %1", "is not an output");
}

}  // namespace
}  // namespace tarry::ir
