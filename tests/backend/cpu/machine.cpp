#include "tests/backend/cpu/machine.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstring>

#include "backend/cpu/cpu_device.h"

namespace tarry::backend::cpu {
namespace {

// Each value lies between two guards, and like them starts as bytes that read as NaN or -1.
constexpr size_t kGuardBytes = 264;  // Not a multiple of any vector's size.
constexpr std::byte kPoison{0xFF};

template <typename T>
T convert(Number value) {
  if constexpr (std::is_same_v<T, bool>) {
    return value != 0;
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<int64_t>(value));
  } else {
    return static_cast<std::conditional_t<std::is_same_v<T, double>, double, float>>(value);
  }
}

bool guards_are_intact(const std::vector<std::byte>& memory) {
  static const std::vector<std::byte> guard(kGuardBytes, kPoison);
  return std::equal(guard.begin(), guard.end(), memory.begin()) &&
         std::equal(guard.begin(), guard.end(), memory.end() - kGuardBytes);
}

}  // namespace

Number rounded(Number value, ScalarType dtype) {
  return visit_scalar_type(dtype, [&]<typename T>(T) -> Number { return convert<T>(value); });
}

void on_every_device(const std::function<void(Device&)>& body) {
  static const std::unique_ptr<Device> devices[] = {make_device(1), make_device(3)};
  static const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  for (const int64_t target : targets) {
    hwy::SetSupportedTargetsForTest(target);
    for (const auto& device : devices) {
      SCOPED_TRACE(std::string(hwy::TargetName(target)) +
                   (device == devices[0] ? ", 1 thread" : ", 3 threads"));
      body(*device);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

Machine::Machine(ir::Graph graph) : graph_(std::move(graph)) {
  for (const ir::Type& type : graph_.values) {
    owners_.push_back(static_cast<ir::ValueId>(owners_.size()));
    initial_.emplace_back(type.bytes() + 2 * kGuardBytes, kPoison);
  }
  for (const ir::Node& node : graph_.nodes) {
    if (node.op->has(ir::kInPlace)) overwrite(node.operands[0].value, node.results[0]);
  }
}

void Machine::set(ir::ValueId value, const Numbers& numbers) {
  ASSERT_EQ(std::ssize(numbers), graph_.values[value].numel());
  visit_scalar_type(graph_.values[value].dtype, [&]<typename T>(T) {
    T* element = reinterpret_cast<T*>(initial_[value].data() + kGuardBytes);
    for (const Number number : numbers) *element++ = convert<T>(number);
  });
}

void Machine::overwrite(ir::ValueId operand, ir::ValueId result) {
  owners_[result] = owners_[operand];
}

BadIndex Machine::run(Device& device) {
  memory_ = initial_;
  frame_.addresses.clear();
  for (const ir::ValueId owner : owners_) {
    frame_.addresses.push_back(memory_[owner].data() + kGuardBytes);
  }
  BadIndex bad_index;
  const std::vector<std::unique_ptr<Kernel>> kernels = device.compile(graph_);
  for (ir::NodeId id = 0; id < graph_.node_count(); ++id) {
    BadIndex* report = graph_.nodes[id].op->has(ir::kChecksIndices) ? &bad_index : nullptr;
    device.caller_stream()->launch(*kernels[id], frame_, report);
  }
  for (const auto& memory : memory_) EXPECT_TRUE(guards_are_intact(memory));
  return bad_index;
}

Numbers Machine::get(ir::ValueId value) const {
  return visit_scalar_type(graph_.values[value].dtype, [&]<typename T>(T) {
    using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
    const auto* first = reinterpret_cast<const Stored*>(frame_.addresses[value]);
    return Numbers(first, first + graph_.values[value].numel());
  });
}

std::vector<std::byte> Machine::bytes(ir::ValueId value) const {
  return {frame_.addresses[value], frame_.addresses[value] + graph_.values[value].bytes()};
}

}  // namespace tarry::backend::cpu
