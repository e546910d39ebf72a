#include "tests/oracle/suite.h"

namespace oracle {
namespace {

// For cases that only repeat an op under another name.
constexpr int kOnce = kF32;
constexpr int kLayouts = kF32 | kF64 | kStrided | kExpanded | kEmpty | kZeroDim;

// A view with its offset and the strides that matter.
Results laid_out(const Tensor& view) {
  Results results = view;
  if (view.numel() == 0) return results;
  results.numbers.push_back(static_cast<double>(view.storage_offset()));
  for (int64_t dim = 0; dim < view.dim(); ++dim) {
    if (view.size(dim) > 1) results.numbers.push_back(static_cast<double>(view.stride(dim)));
  }
  return results;
}

void regrouping(Suite& suite) {
  suite.given({data({2, 3, 2})});
  CASE(a.view({-1, 2}));
  CASE(a.view({5, -1})).only(kOnce);
  CASE(a.reshape({-1, 4}));
  CASE(a.flatten()).only(kLayouts);
  CASE(a.flatten(1)).only(kLayouts);
  CASE(a.flatten(2, 1)).only(kOnce);
  CASE(a.ravel()).only(kLayouts);
  CASE(laid_out(a.alias())).only(kLayouts);
  CASE(a.unflatten(1, {1, -1})).only(kLayouts);
  CASE(a.unsqueeze(-1).unsqueeze(0).squeeze()).only(kLayouts);
  CASE(a.unsqueeze(0).squeeze(0).squeeze(-1)).only(kLayouts);
  CASE(a.unsqueeze(1).unsqueeze(0).squeeze({0, 2, 3})).only(kLayouts);
  CASE(a.unsqueeze(4)).only(kOnce);
  CASE(std::tuple(torch::reshape(a, {-1}), torch::flatten(a, 0, 1), torch::ravel(a),
                  torch::alias(a), torch::unflatten(a, 0, {2, 1}), torch::unsqueeze(a, 1),
                  torch::squeeze(a.unsqueeze(0))))
      .only(kOnce);

  suite.given({data({2, 3}), data({3, 2})});
  CASE(std::tuple(a.view_as(b), a.reshape_as(b))).only(kOnce);
  CASE(a.reshape_as(b)).only(kLayouts);

  suite.given({data({3}), data({2, 3})});
  CASE(std::tuple(torch::atleast_1d(a), torch::atleast_2d(a), torch::atleast_3d(a))).only(kLayouts);
  CASE(std::tuple(torch::atleast_1d({a, b}), torch::atleast_2d({a, b}), torch::atleast_3d({a, b})))
      .only(kOnce);
}

void permuting(Suite& suite) {
  suite.given({data({2, 3, 2})});
  CASE(laid_out(a.transpose(0, -1))).only(kLayouts);
  CASE(laid_out(a.permute({1, 2, 0}))).only(kLayouts);
  CASE(a.permute({0, 1, 1})).only(kOnce);
  CASE(laid_out(a.movedim(0, -1))).only(kLayouts);
  CASE(laid_out(a.movedim({2, 0}, {1, 2}))).only(kLayouts);
  CASE(a.movedim({0, 1}, {1, 1})).only(kOnce);
  CASE(laid_out(a.mT())).only(kLayouts);
  CASE(laid_out(a.numpy_T())).only(kLayouts);
  CASE(a.t()).only(kF32 | kZeroDim);
  CASE(a[0][0].mT()).only(kOnce);
  CASE(std::tuple(a.swapaxes(0, 1), a.swapdims(1, 2), a.mH(), a.adjoint(), a.moveaxis(2, 0),
                  a.moveaxis({0, 1}, {2, 0}), a[0].t()))
      .only(kOnce);
  CASE(std::tuple(torch::swapaxes(a, 0, 1), torch::swapdims(a, 1, 2), torch::adjoint(a),
                  torch::moveaxis(a, 2, 0), torch::movedim(a, 0, 1), torch::t(a[0]),
                  torch::transpose(a, 0, 1), torch::permute(a, {2, 0, 1})))
      .only(kOnce);
}

void parts(Suite& suite) {
  suite.given({data({3, 4})});
  CASE(laid_out(a.narrow(1, -3, 2))).only(kLayouts);
  CASE(a.narrow(1, 3, 2)).only(kOnce);
  CASE(laid_out(a.slice(1, 1, 99, 2))).only(kLayouts);
  CASE(a.slice(1, 3, 1)).only(kLayouts);
  CASE(a.slice(0, 0, 2, -1)).only(kOnce);
  CASE(laid_out(a.select(1, -1))).only(kLayouts);
  CASE(a[-1][torch::Scalar(2)]).only(kLayouts);
  CASE(a[torch::Scalar(1.5)]).only(kOnce);
  CASE(a[3]).only(kOnce);
  CASE(a[torch::tensor(-2)]).reads().only(kOnce);
  CASE(laid_out(a.diagonal())).only(kLayouts);
  CASE(laid_out(a.diagonal(2))).only(kLayouts);
  CASE(laid_out(a.view({3, 2, 2}).diagonal(-1, 2, 0))).only(kLayouts);
  CASE(a.diagonal(-7)).only(kOnce);
  CASE(a.diagonal(0, 1, -1)).only(kOnce);
  CASE(laid_out(a.unfold(1, 2, 1))).only(kLayouts);
  CASE(laid_out(a.unfold(0, 1, 2))).only(kLayouts);
  CASE(a.unfold(1, 5, 1)).only(kOnce);
  CASE(a.as_strided({2, 2}, {1, 1})).only(kF32 | kF64 | kExpanded);
  CASE(a.as_strided({2, 3}, {5, 0}, 2)).only(kF32 | kF64);
  CASE(a[1].as_strided({3}, {3}, 1)).only(kF32 | kF64);
  CASE(a.as_strided({4, 4}, {4, 1})).only(kOnce);
  CASE(a.as_strided({2}, {-1}, 3)).only(kOnce);
  CASE(std::tuple(torch::narrow(a, 0, 1, 1), torch::slice(a, 1, 2), torch::select(a, 0, 1),
                  torch::diagonal(a, 1), torch::as_strided(a, {2}, {2})))
      .only(kOnce);

  // A write makes each view derive its gradient anew.
  STEPS(const Tensor windows = a.unfold(1, 3, 1); a.mul_(3); return windows;).only(kF32 | kF64);
  STEPS(const Tensor row = a.detach().clone()[1].detach();
        const Tensor wider = row.as_strided({8}, {1}, 2); row.mul_(a[0]); return wider;)
      .only(kF32);
  STEPS(a.diagonal().mul_(2); return a;).only(kF32 | kF64 | kStrided);
}

void broadcasting(Suite& suite) {
  suite.given({data({3, 1}), data({2, 1, 2})});
  CASE(laid_out(a.expand({2, -1, 2}))).only(kLayouts);
  CASE(a.expand({2, 2})).only(kOnce);
  CASE(a.expand({-1, 3, 1})).only(kOnce);
  CASE(std::tuple(a.broadcast_to({3, 2}), torch::broadcast_to(a, {1, 3, 1}), b[0][0].expand_as(b)))
      .only(kOnce);
  CASE(torch::broadcast_tensors({a, b}));
  CASE(b.sum_to_size({1, 2})).only(kF32 | kF64 | kBool | kStrided | kZeroDim);
  CASE(b.sum_to_size({3})).only(kOnce);

  suite.given({data({3}), data({2})});
  CASE(torch::meshgrid({a, b}));
  CASE(torch::meshgrid({a, b, b}, "xy")).only(kLayouts);
  CASE(torch::meshgrid({a, b}, "yx")).only(kOnce);
}

void in_place(Suite& suite) {
  suite.given({data({3, 1, 2})});
  CASE(laid_out(a.squeeze_())).only(kLayouts);
  CASE(a.squeeze_(1).t_().mul_(2)).only(kF32 | kF64 | kStrided);
  CASE(a.unsqueeze_(0).squeeze_({0, 2})).only(kOnce);
  CASE(laid_out(a.transpose_(0, 2))).only(kLayouts);
  CASE(a.swapaxes_(0, 1).swapdims_(1, 2)).only(kOnce);
  CASE(a.as_strided_({2, 2}, {1, 3})).only(kOnce);
  STEPS(const Tensor row = a[1]; a.transpose_(0, 2); a.mul_(3); return std::tuple(a, row);)
      .only(kF32 | kF64);
  STEPS(Tensor row = a[1]; row.t_().mul_(3); return std::tuple(a, row);).only(kF32 | kF64);
  CASE(a.detach().requires_grad_().unsqueeze_(0)).only(kOnce);

  CASE(a.resize_({2})).only(kF32 | kI64);
  CASE(a.detach().clone().resize_({2, 2})).only(kF32 | kI64 | kStrided);
  CASE(a.detach().clone().resize_({4, 2}).narrow(0, 0, 3)).only(kOnce);
  CASE(laid_out(a.new_empty({0}).resize_({1, 3, 2, 2}, torch::MemoryFormat::ChannelsLast).zero_()))
      .only(kOnce);
  STEPS(const Tensor own = a.clone(); const Tensor row = own[0]; own.resize_({9}).zero_();
        return row;)
      .only(kI64)
      .differs(kI64, "a tensor that outgrows its storage leaves its views there");
  CASE(a.new_empty({0}).resize_as_(a).copy_(a)).only(kLayouts);
  STEPS(const Tensor own = a.clone(); a.new_empty({0}).set_(own[1]).add_(1); return own;)
      .only(kI64);
  CASE(laid_out(a.new_empty({0}).set_(a.view({6}).slice(0, 1), 1, {2, 2}))).only(kI64);
  CASE(laid_out(a.new_empty({0}).set_(a, 0, {2}, {3}))).only(kI64);
  CASE(a.detach().clone().set_()).only(kOnce);
  CASE(a.new_empty({0}, torch::kInt32).set_(a)).only(kI64).differs(kI64, "a storage has one dtype");
}

}  // namespace

SUITE(views) {
  regrouping(suite);
  permuting(suite);
  parts(suite);
  broadcasting(suite);
  in_place(suite);
}

}  // namespace oracle
