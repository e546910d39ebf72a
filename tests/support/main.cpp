// The main of the test programs. With TARRY_TEST_DEVICE=cuda, their tests run on the GPU.
#include <gmock/gmock.h>

#include <cstdlib>
#include <iostream>

#include <tarry/device.h>
#include <tarry/error.h>

#include "backend/gpu.h"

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
  if (const char* name = std::getenv("TARRY_TEST_DEVICE")) {
    const tarry::Device device(name);
    if (device.is_cuda() && !has_gpu()) return kSkipped;
    tarry::set_default_device(device);
  }
  return RUN_ALL_TESTS();
}
