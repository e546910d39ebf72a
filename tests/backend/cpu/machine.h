// Runs a graph on the CPU device node by node, with no planner and no runtime.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "backend/device.h"

namespace tarry::backend::cpu {

// Holds any element of any dtype exactly.
using Number = long double;
using Numbers = std::vector<Number>;

// `value` as it would be stored in `dtype`.
Number rounded(Number value, ScalarType dtype);

// Calls `body` for each Highway target that this CPU supports, with 1 thread and with 3.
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
  BadIndex run(Device& device);

  Numbers get(ir::ValueId value) const;
  std::vector<std::byte> bytes(ir::ValueId value) const;

 private:
  ir::Graph graph_;
  Frame frame_;
  std::vector<ir::ValueId> owners_;  // For each value, the one whose memory it uses.
  std::vector<std::vector<std::byte>> initial_;
  std::vector<std::vector<std::byte>> memory_;
};

}  // namespace tarry::backend::cpu
