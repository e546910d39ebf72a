#include "backend/cpu/cpu_device.h"

#include <algorithm>

#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/memory.h"
#include "backend/cpu/stream.h"
#include "ir/fail.h"

namespace tarry::backend::cpu {
namespace {

namespace ops = ir::ops;

using KernelFactory = void (*)(KernelBuilder&);

constexpr std::pair<const ir::OpDef*, KernelFactory> kFactories[] = {
    {&ops::fused, build_pointwise},
    {&ops::empty, [](KernelBuilder&) {}},
    {&ops::update, build_update},
    {&ops::iota, build_iota},
    {&ops::uniform, build_random},
    {&ops::normal, build_random},
    {&ops::sum, build_reduction},
    {&ops::prod, build_reduction},
    {&ops::max, build_reduction},
    {&ops::min, build_reduction},
    {&ops::argmax, build_arg_extremum},
    {&ops::argmin, build_arg_extremum},
    {&ops::cumsum, build_cumsum},
    {&ops::argsort, build_argsort},
    {&ops::take, build_take},
    {&ops::put, build_put},
    {&ops::put_add, build_put_add},
    {&ops::matmul, build_matmul},
    {&ops::attention, build_attention},
    {&ops::attention_backward, build_attention_backward},
    {&ops::convolution, build_convolution},
    {&ops::convolution_input, build_convolution},
    {&ops::convolution_weight, build_convolution},
    {&ops::argmax_pool, build_argmax_pool},
    {&ops::softmax, build_softmax},
    {&ops::log_softmax, build_softmax},
    {&ops::layer_norm, build_layer_norm},
    {&ops::layer_norm_backward, build_layer_norm_backward},
    {&ops::cross_entropy, build_cross_entropy},
    {&ops::cross_entropy_backward, build_cross_entropy_backward},
};

KernelFactory factory_of(const ir::OpDef& op) {
  if (op.kind == ir::OpKind::kPointwise) return build_pointwise;
  if (op.has(ir::kUserDefined)) return build_user_op;
  for (const auto& [known, factory] : kFactories) {
    if (known == &op) return factory;
  }
  fail(op.name, "the CPU has no kernel for this op");
}

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(int threads) : processor_(threads) {}

  std::string_view name() const override { return "cpu"; }

  std::byte* allocate(size_t bytes) override { return allocate_memory(bytes); }
  void deallocate(std::byte* memory, size_t bytes) noexcept override { free_memory(memory, bytes); }

  EventPtr upload(Memory target, const std::byte* source, size_t bytes) override {
    std::copy_n(source, bytes, target.get());
    return nullptr;
  }
  void download(std::byte* target, const std::byte* source, size_t bytes) override {
    std::copy_n(source, bytes, target);
  }

  std::vector<std::unique_ptr<Kernel>> compile(const ir::Graph& graph) override {
    std::vector<std::unique_ptr<Kernel>> kernels;
    kernels.reserve(graph.nodes.size());
    for (const ir::Node& node : graph.nodes) {
      kernels.push_back(node.needs_kernel() ? build(graph, node) : nullptr);
    }
    return kernels;
  }

  std::unique_ptr<Stream> create_stream(StreamRole role) override {
    return make_thread_stream(role);
  }
  Stream* caller_stream() override { return caller_stream_.get(); }

 private:
  std::unique_ptr<Kernel> build(const ir::Graph& graph, const ir::Node& node) {
    KernelBuilder builder(processor_, graph, node);
    const KernelFactory factory = factory_of(*node.op);
    factory(builder);
    return builder.finish();
  }

  Processor processor_;
  std::unique_ptr<Stream> caller_stream_ = make_inline_stream();
};

}  // namespace

std::unique_ptr<Device> make_device(int threads) {
  if (threads < 1) fail("make_device", "got {} threads, but a kernel needs at least one", threads);
  return std::make_unique<CpuDevice>(threads);
}

}  // namespace tarry::backend::cpu
