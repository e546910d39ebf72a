// What tests/oracle cannot compare: the wording of checks, and those that abort in LibTorch.
#include <c10/checks.h>

#include "tests/support/tensors.h"

namespace tarry {
namespace {

TEST(Checks, ThrowWithWhatIsStreamed) {
  const int rows = 2;
  EXPECT_THAT([&] { TORCH_CHECK_EQ(rows, 3) << "In " << 1; },
              throws("expected rows == 3, but got 2 and 3. In 1"));
  EXPECT_THAT([&] { CHECK(rows > 3); }, throws("expected rows > 3 to be true"));
  EXPECT_THAT([&] { LOG(FATAL) << "only " << rows; }, throws("only 2"));
}

TEST(Checks, WarnOnStandardError) {
  testing::internal::CaptureStderr();
  for (int i = 0; i < 2; ++i) TORCH_WARN_ONCE("step ", i);
  LOG(ERROR) << "shown";
  LOG(INFO) << "hidden";
  for (int i = 0; i < 3; ++i) LOG_IF(WARNING, i == 1) << i;
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "Warning: step 0\nError: shown\nWarning: 1\n");
}

}  // namespace
}  // namespace tarry
