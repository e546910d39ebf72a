// The main of the test programs. With TARRY_TEST_DEVICE=cuda, their tests run on the GPU.
#include <gmock/gmock.h>

#include <iostream>

#include <tarry/error.h>

#include "backend/gpu.h"
#include "tests/support/device.h"

namespace {

constexpr int kSkipped = 77;

// Counting the GPUs opens none, so a test that only starts ranks leaves them to the ranks.
bool has_gpu() {
  try {
    return tarry::backend::GpuModule::load().count() > 0;
  } catch (const tarry::Error& error) {
    std::cout << "Skipped, since there is no GPU to test: " << error.what() << '\n';
    return false;
  }
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  if (tarry::test::on_gpu() && !has_gpu()) return kSkipped;
  tarry::set_default_device(tarry::test::device_under_test());
  return RUN_ALL_TESTS();
}
