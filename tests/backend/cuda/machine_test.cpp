// The harness of ../ops, on a GPU.
#include "tests/backend/ops/harness/machine.h"

#include <gmock/gmock.h>

#include "ir/text.h"

namespace tarry::backend {
namespace {

TEST(GpuMemory, HoldsWhatWasUploaded) {
  Machine machine(ir::parse_graph("input %0: i32[3]\n%1: i32[2] = empty\noutput %1"));
  machine.set(0, {4, 5, 6});
  machine.run(gpu());
  EXPECT_THAT(machine.get(0), testing::ElementsAre(4, 5, 6));
  EXPECT_THAT(machine.get(1), testing::ElementsAre(-1, -1));
}

}  // namespace
}  // namespace tarry::backend
