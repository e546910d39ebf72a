// What the tests of devices share. Each names its devices, so the default one is the CPU.
#pragma once

#include "tests/support/tensors.h"

namespace tarry {

class TwoDevices : public testing::Test {
 protected:
  void SetUp() override {
    if (!test::on_gpu()) GTEST_SKIP() << "it needs a GPU beside the CPU";
  }

 private:
  test::DefaultDevice cpu_{kCPU};
};

MATCHER_P2(Holds, device, expected, "") {
  *result_listener << "it is on " << arg.device();
  return arg.device().type() == device && values(arg) == expected;
}

}  // namespace tarry
