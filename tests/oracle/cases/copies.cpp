#include "tests/oracle/suite.h"

namespace oracle {
namespace {

using torch::MemoryFormat;

constexpr int kLayouts = kF32 | kF64 | kStrided | kExpanded | kEmpty | kZeroDim;
constexpr MemoryFormat kLast = MemoryFormat::ChannelsLast;

Results with_strides(const Tensor& tensor) { return std::tuple(tensor, tensor.strides()); }

void conversions(Suite& suite) {
  suite.given({data({2, 3}), data({3})});
  CASE(a.clone());
  CASE(a.contiguous()).only(kLayouts);
  CASE(a.detach()).only(kLayouts);
  CASE(std::tuple(torch::clone(a), torch::detach(a), a.to(), a.to(a.device()))).only(kF32);
  CASE(a.to(torch::kFloat64));
  CASE(a.to(torch::kFloat16));
  CASE(a.to(torch::kBool));
  CASE(a.to(torch::kInt32)).only(kEvery & ~(kNan | kInf));
  CASE(a.to(a.dtype(), false, /*copy=*/true)).only(kLayouts);
  CASE(a.to(a.device(), torch::kFloat64)).only(kF32);
  CASE(a.to(a.options().requires_grad(true))).only(kF32);
  CASE(std::tuple(a.to(b), a.type_as(b), a.toType(torch::kInt64))).only(kF32 | kMixed);
  CASE(a.is_cuda() ? a.cuda() : a.cpu()).only(kF32);
  CASE(a.cpu().pin_memory()).reads().only(kF32).differs(kF32, "it needs no GPU");
  CASE(a.cpu() * 1).reads().only(kI64 | kStrided);
}

void writes(Suite& suite) {
  suite.given({data({2, 3}), data({3}), data({})});
  // The zero gradient of what is overwritten has a history here, which shifts the weights of the
  // second derivative. So that is compared on a target that has none.
  CASE(a.copy_(b)).only(kEvery & ~kF64);
  CASE(a.detach().clone().copy_(b)).only(kF64);
  CASE(b.copy_(a)).only(kF32);
  CASE(a.fill_(2));
  CASE(a.fill_(c)).only(kEvery & ~(kExpanded | kF64));
  CASE(a.fill_(b)).only(kF32);
  CASE(a.zero_()).only(kLayouts);
  CASE(a.to(torch::kUInt8).fill_(300)).only(kI64);
  CASE(std::tuple(torch::fill_(a, 1.5), torch::zero_(b))).only(kF32);
  CASE(torch::fill_(a, c)).only(kF32);
  STEPS(a[0] = b; return a;).only(kF32 | kF64 | kMixed | kStrided);
  STEPS(a[1] = b * 2; a[0][2] = 7; return a;).only(kF32 | kF64 | kStrided);
  STEPS(a.slice(1, 1) = c; return a;).only(kF32);
  CASE(a.narrow_copy(1, 1, 2)).only(kLayouts);
  CASE(a.select_scatter(b, 0, -1)).only(kF32 | kF64 | kMixed | kStrided);
  CASE(a.select_scatter(b, 1, 0)).only(kF32);
  CASE(a.slice_scatter(a.slice(1, 1) * 2, 1, 0, 3, 2)).only(kF32 | kF64 | kStrided | kEmpty);
  CASE(std::tuple(torch::narrow_copy(a, 0, 1, 1), torch::select_scatter(a, b, 0, 0),
                  torch::slice_scatter(a, b.view({1, 3}), 0, 1)))
      .only(kF32);
}

void memory_formats(Suite& suite) {
  suite.given({data({2, 3, 2, 2})});
  CASE(with_strides(a.contiguous(kLast))).only(kF32 | kF64 | kStrided | kZeroDim);
  CASE(with_strides(a.contiguous(kLast).contiguous())).only(kF32);
  CASE(with_strides(a.contiguous(kLast).clone())).only(kF32);
  CASE(with_strides(a.contiguous(kLast).exp())).only(kF32);
  CASE(with_strides(a.clone(kLast))).only(kF32 | kExpanded);
  CASE(with_strides(torch::clone(a, MemoryFormat::Contiguous))).only(kStrided);
  CASE(with_strides(a.to(kLast))).only(kF32 | kStrided);
  CASE(with_strides(a.to(torch::kFloat64, false, false, kLast))).only(kF32);
  CASE(with_strides(a.to(kLast).to(MemoryFormat::Contiguous))).only(kF32);
  CASE(with_strides(a.unsqueeze(2).expand({2, 3, 2, 2, 2}).to(MemoryFormat::ChannelsLast3d)))
      .only(kF32);
  CASE(with_strides(torch::zeros_like(a, kLast))).only(kF32 | kZeroDim);
  CASE(with_strides(torch::ones_like(a, MemoryFormat::Contiguous))).only(kStrided);
  CASE(with_strides(torch::empty({2, 3, 2, 2}, a.options().memory_format(kLast)).zero_()))
      .only(kF32);
  CASE(with_strides(torch::ones({2, 3, 2, 2}, a.options().memory_format(kLast)))).only(kF32);
  CASE(a.contiguous(MemoryFormat::Preserve)).only(kF32 | kStrided);
  CASE(a[0].contiguous(kLast)).only(kF32);
  STEPS(const Tensor last = a.contiguous(kLast);
        return std::tuple(a.is_contiguous(kLast), last.is_contiguous(kLast), last.is_contiguous(),
                          last[0].is_contiguous(kLast), a.suggest_memory_format() == kLast,
                          last.slice(2, 1).suggest_memory_format() == kLast);)
      .only(kF32 | kStrided);
}

void queries(Suite& suite) {
  suite.given({data({2, 3}), data({2, 3})});
  CASE(std::tuple(a.numel(), a.dim(), a.ndimension(), a.nbytes(), a.element_size(), a.itemsize(),
                  a.is_floating_point(), a.is_signed(), a.is_complex(), a.is_contiguous(),
                  a.is_same_size(b), a.storage_offset(), a.sizes()));
  CASE(std::tuple(a.size(-1), a.stride(0), torch::size(a, 0), torch::stride(a, 1))).only(kLayouts);
  CASE(std::tuple(torch::numel(a), torch::is_floating_point(a), torch::is_signed(a),
                  torch::is_complex(a), torch::is_same_size(a, b[0])))
      .only(kF32 | kBool);
  CASE(std::tuple(a.is_view(), a[0].is_view(), a.t().clone().is_view(), a.is_alias_of(a[1]),
                  a.is_alias_of(b), a.is_set_to(a.detach()), a.is_set_to(a.t()), a.is_set_to(b)))
      .only(kF32);
  STEPS(const Tensor own = a.detach(); const std::vector<Tensor> copies(2, own);
        return own.use_count();)
      .only(kF32);
  CASE(a.item<double>()).reads().only(kF32 | kZeroDim | kEmpty);
  CASE(std::tuple(a[1][2].item<float>(), a[0][1].item().toLong(), a[0][0].item<bool>()))
      .reads()
      .only(kF32 | kBf16 | kI64 | kBool | kStrided);
  STEPS(const Tensor host = a.detach().cpu();
        return std::tuple(host.accessor<float, 2>()[1][2], *host[1].const_data_ptr<float>());)
      .reads()
      .only(kF32 | kF64 | kStrided);
}

}  // namespace

SUITE(copies) {
  conversions(suite);
  writes(suite);
  memory_formats(suite);
  queries(suite);
}

}  // namespace oracle
