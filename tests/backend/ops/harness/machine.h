// Runs a graph on a device node by node, with no planner and no runtime.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "backend/device.h"

namespace tarry::backend {

// Holds any element of any dtype exactly.
using Number = long double;
using Numbers = std::vector<Number>;

// `value` as it would be stored in `dtype`.
Number rounded(Number value, ScalarType dtype);

// Whether TARRY_TEST_DEVICE is "cuda".
bool tests_gpu();
// Whether TARRY_TEST_SAMPLE is 1. A GPU compiles a kernel for each op, dtype and kind of layout,
// which for all of them takes the emulator too long. So this asks for a sample of the combinations.
bool tests_sample();
// The first GPU, opened once. Throws an Error if there is none.
Device& gpu();

// Calls `body` with the GPU if that is under test. Otherwise it does so for each Highway target
// that this CPU supports, with 1 thread and with 3.
void on_every_device(const std::function<void(Device&)>& body);

class Machine {
 public:
  explicit Machine(ir::Graph graph);

  const ir::Graph& graph() const { return graph_; }

  void set(ir::ValueId value, const Numbers& numbers);
  void set_scalars(std::vector<Scalar> scalars) { frame_.scalars = std::move(scalars); }
  // Puts `result` in the memory of `operand`, as the planner may.
  void overwrite(ir::ValueId operand, ir::ValueId result);

  // Starts from the values that were set, and fails the test if a kernel writes out of bounds.
  // The device is the CPU or gpu(), unless a stream of its own is given.
  BadIndex run(Device& device);
  BadIndex run(Device& device, Stream& stream);

  Numbers get(ir::ValueId value) const;
  std::vector<std::byte> bytes(ir::ValueId value) const;

 private:
  void lay_out(size_t misalignment);
  void expect_intact_guards() const;

  ir::Graph graph_;
  Frame frame_;
  std::vector<ir::ValueId> owners_;              // For each value, the one whose memory it uses.
  std::vector<std::vector<std::byte>> initial_;  // Empty for a value that was not set.
  std::vector<std::byte> image_;  // The host's copy of all values and the guards between them.
  std::vector<size_t> offsets_;   // Of each value in the image.
};

// Every input holds random numbers in [0, 4).
Machine with_random_inputs(const std::string& text, std::vector<Scalar> scalars = {});

}  // namespace tarry::backend
