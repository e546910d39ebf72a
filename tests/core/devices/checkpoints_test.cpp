#include <sstream>

#include "tests/core/devices/expect.h"

namespace tarry {
namespace {

using Checkpoints = TwoDevices;

TEST_F(Checkpoints, GoBackToTheirDeviceOrToTheOneNamed) {
  std::stringstream file;
  save({tensor({1.0, 2.0}, kCUDA), tensor({3.0}, kCPU)}, file);
  for (const std::optional<Device> device : {std::optional<Device>(), {kCPU}, {kCUDA}}) {
    std::vector<Tensor> list;
    load(list, file, device);
    EXPECT_EQ(list.at(0).device().type(), device.value_or(kCUDA).type());
    EXPECT_EQ(list.at(1).device().type(), device.value_or(kCPU).type());
    EXPECT_EQ(values(list[0]), (Values{1, 2}));
  }
}

}  // namespace
}  // namespace tarry
