#include "tests/backend/ops/harness/machine.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdlib>
#include <future>
#include <numeric>
#include <random>

#include "backend/cpu/cpu_device.h"
#include "backend/gpu.h"
#include "ir/text.h"

namespace tarry::backend {
namespace {

// Each value lies between two guards, and like them starts as bytes that read as NaN or -1.
constexpr size_t kGuardBytes = 264;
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

// The stream outlasts a run, as the runtime's does, and keeps its scratch memory.
struct OpenGpu {
  OpenGpu() {
    Settings settings = Settings::from_environment();
    settings.tf32 = false;
    device = GpuModule::load().open(0, settings, [] {});
    stream = device->create_stream(StreamRole::kCompute);
  }

  std::shared_ptr<Gpu> device;
  std::unique_ptr<Stream> stream;
};

OpenGpu& open_gpu() {
  static OpenGpu gpu;
  return gpu;
}

bool is_set_to(const char* variable, std::string_view value) {
  const char* text = std::getenv(variable);
  return text != nullptr && text == value;
}

void finish(Stream& stream) {
  const auto done = std::make_shared<std::promise<void>>();
  stream.then([done] { done->set_value(); });
  stream.commit();
  done->get_future().wait();
}

}  // namespace

Number rounded(Number value, ScalarType dtype) {
  return visit_scalar_type(dtype, [&]<typename T>(T) -> Number { return convert<T>(value); });
}

bool tests_gpu() { return is_set_to("TARRY_TEST_DEVICE", "cuda"); }
bool tests_sample() { return is_set_to("TARRY_TEST_SAMPLE", "1"); }

Device& gpu() { return *open_gpu().device; }

void on_every_device(const std::function<void(Device&)>& body) {
  if (tests_gpu()) return body(gpu());
  static const std::unique_ptr<Device> devices[] = {cpu::make_device(1), cpu::make_device(3)};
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

Machine::Machine(ir::Graph graph)
    : graph_(std::move(graph)), owners_(graph_.values.size()), initial_(graph_.values.size()) {
  std::iota(owners_.begin(), owners_.end(), 0);
  for (const ir::Node& node : graph_.nodes) {
    if (node.op->has(ir::kInPlace)) overwrite(node.operands[0].value, node.results[0]);
  }
}

void Machine::set(ir::ValueId value, const Numbers& numbers) {
  ASSERT_EQ(std::ssize(numbers), graph_.values[value].numel());
  initial_[value].resize(graph_.values[value].bytes());
  visit_scalar_type(graph_.values[value].dtype, [&]<typename T>(T) {
    T* element = reinterpret_cast<T*>(initial_[value].data());
    for (const Number number : numbers) *element++ = convert<T>(number);
  });
}

void Machine::overwrite(ir::ValueId operand, ir::ValueId result) {
  owners_[result] = owners_[operand];
}

// Values start `misalignment` bytes past an odd multiple of 64, since plans promise no more.
void Machine::lay_out(size_t misalignment) {
  offsets_.clear();
  size_t end = 0;
  for (const ir::Type& type : graph_.values) {
    offsets_.push_back((end + kGuardBytes + 127) / 128 * 128 + 64 + misalignment);
    end = offsets_.back() + type.bytes();
  }
  image_.assign(end + kGuardBytes, kPoison);
  for (size_t value = 0; value < initial_.size(); ++value) {
    std::ranges::copy(initial_[value], image_.data() + offsets_[value]);
  }
}

void Machine::expect_intact_guards() const {
  size_t end = 0;
  for (size_t value = 0; value <= offsets_.size(); ++value) {
    const size_t start = value < offsets_.size() ? offsets_[value] : image_.size();
    EXPECT_TRUE(std::all_of(image_.data() + end, image_.data() + start,
                            [](std::byte byte) { return byte == kPoison; }))
        << "a kernel wrote between %" << static_cast<int>(value) - 1 << " and %" << value;
    if (value < offsets_.size()) end = start + graph_.values[value].bytes();
  }
}

BadIndex Machine::run(Device& device) {
  return run(device, device.name() == "cpu" ? *device.caller_stream() : *open_gpu().stream);
}

BadIndex Machine::run(Device& device, Stream& stream) {
  // The CPU's kernels assume no alignment to any vector's size.
  lay_out(device.name() == "cpu" ? 8 : 0);
  const size_t bytes = image_.size();
  const std::vector<std::unique_ptr<Kernel>> kernels = device.compile(graph_);
  std::byte* memory = device.allocate(bytes);
  // Freed here and not by whichever thread of the device lets go of it last.
  const Memory owner(memory, [&](std::byte*) { device.deallocate(memory, bytes); });
  if (EventPtr uploaded = device.upload(Memory(Memory(), memory), image_.data(), bytes)) {
    stream.wait(std::move(uploaded));
  }

  frame_.addresses.clear();
  for (const ir::ValueId value : owners_) frame_.addresses.push_back(memory + offsets_[value]);
  BadIndex bad_index;
  for (ir::NodeId id = 0; id < graph_.node_count(); ++id) {
    BadIndex* report = graph_.nodes[id].op->has(ir::kChecksIndices) ? &bad_index : nullptr;
    stream.launch(*kernels[id], frame_, report);
  }
  finish(stream);
  EXPECT_EQ(device.failure().value_or(""), "");
  device.download(image_.data(), memory, bytes);
  expect_intact_guards();
  return bad_index;
}

Numbers Machine::get(ir::ValueId value) const {
  return visit_scalar_type(graph_.values[value].dtype, [&]<typename T>(T) {
    using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
    const auto* first = reinterpret_cast<const Stored*>(&image_[offsets_[owners_[value]]]);
    return Numbers(first, first + graph_.values[value].numel());
  });
}

std::vector<std::byte> Machine::bytes(ir::ValueId value) const {
  const std::byte* first = &image_[offsets_[owners_[value]]];
  return {first, first + graph_.values[value].bytes()};
}

Machine with_random_inputs(const std::string& text, std::vector<Scalar> scalars) {
  Machine machine(ir::parse_graph(text));
  machine.set_scalars(std::move(scalars));
  std::minstd_rand random(7);
  for (const ir::Input& input : machine.graph().inputs) {
    Numbers numbers(machine.graph().values[input.value].numel());
    for (Number& number : numbers) number = random() * 0x1p-29L;
    machine.set(input.value, numbers);
  }
  return machine;
}

}  // namespace tarry::backend
