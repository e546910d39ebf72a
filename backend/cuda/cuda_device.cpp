// The GPU as a Device, and the module's entry point.
#include "backend/cuda/blas.h"
#include "backend/cuda/copier.h"
#include "backend/cuda/kernels/kernels.h"
#include "backend/cuda/nccl/nccl_communicator.h"
#include "backend/gpu.h"
#include "ir/fail.h"

namespace tarry::backend::cuda {
namespace {

namespace ops = ir::ops;

using KernelFactory = void (*)(KernelBuilder&);

const std::pair<const ir::OpDef*, KernelFactory> kFactories[] = {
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
    {&ops::fused_reduce, build_reduction},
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
  fail(op.name, "the GPU has no kernel for this op");
}

// An estimate for NVLink. It gives buckets of 22 MB, close to what PyTorch's DDP has settled on.
constexpr ir::Link kLink = {.latency_seconds = 25e-6, .bytes_per_second = 100e9};

class CudaDevice final : public Gpu {
 public:
  CudaDevice(int index, const Settings& settings, const std::function<void()>& library_started)
      : context_(index, settings),
        compiler_(context_, library_started),
        nccl_(context_, library_started) {
    library_started();
  }

  std::string_view name() const override { return "cuda"; }
  int index() const override { return context_.index(); }
  void tune(ir::CompileOptions& options) const override {
    options.link = kLink;
    options.fuse_reductions = true;
  }

  std::byte* allocate(size_t bytes) override { return context_.allocate(bytes); }
  void deallocate(std::byte* memory, size_t /*bytes*/) noexcept override {
    context_.deallocate(memory);
  }
  bool deallocates_in_order() const override { return true; }

  EventPtr upload(Memory target, const std::byte* source, size_t bytes) override {
    return copier_.upload(std::move(target), source, bytes);
  }
  void download(std::byte* target, const std::byte* source, size_t bytes) override {
    copier_.download(target, source, bytes);
  }

  std::vector<std::unique_ptr<Kernel>> compile(const ir::Graph& graph) override {
    compiler_.cancel();  // Whatever a failed attempt asked for.
    std::vector<std::unique_ptr<Kernel>> kernels;
    kernels.reserve(graph.nodes.size());
    for (const ir::Node& node : graph.nodes) {
      kernels.push_back(node.needs_kernel() ? build(graph, node) : nullptr);
    }
    compiler_.finish();
    return kernels;
  }

  std::unique_ptr<Stream> create_stream(StreamRole role) override {
    return std::make_unique<CudaStream>(context_, role);
  }
  Stream* caller_stream() override { return nullptr; }
  std::optional<std::string> failure() const override { return context_.failure(); }

  std::unique_ptr<Communicator> connect(ControlPlane& control, int group,
                                        std::vector<int> ranks) override {
    return make_communicator(nccl_, control, group, std::move(ranks));
  }

  void shut_down(bool has_job_failed) override {
    has_job_failed ? nccl_.abort() : nccl_.shut_down();
    context_.fail("[cuda] the GPU cannot be used this late in the program's exit");
  }

 private:
  std::unique_ptr<Kernel> build(const ir::Graph& graph, const ir::Node& node) {
    KernelBuilder builder(context_, compiler_, blas_, graph, node);
    const KernelFactory factory = factory_of(*node.op);
    factory(builder);
    return builder.finish();
  }

  Context context_;
  Compiler compiler_;
  Blas blas_{context_};
  Copier copier_{context_};
  Nccl nccl_;
};

class CudaModule final : public GpuModule {
 public:
  int count() override {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaErrorInsufficientDriver || status == cudaErrorStubLibrary) {
      fail("cuda", "no NVIDIA driver is installed, or it is too old for CUDA 13");
    }
    if (status == cudaErrorNoDevice || (status == cudaSuccess && count == 0)) {
      fail("cuda", "the NVIDIA driver finds no GPU; check CUDA_VISIBLE_DEVICES");
    }
    check(status, "count the GPUs");
    return count;
  }

  std::shared_ptr<Gpu> open(int index, const Settings& settings,
                            std::function<void()> library_started) override {
    if (const int gpus = count(); index >= gpus) {
      fail("cuda", "there is no cuda:{}: the last GPU is cuda:{}", index, gpus - 1);
    }
    return std::make_shared<CudaDevice>(index, settings, library_started);
  }
};

}  // namespace
}  // namespace tarry::backend::cuda

tarry::backend::GpuModule* tarry_gpu_module() {
  static tarry::backend::cuda::CudaModule module;
  return &module;
}
