#include "tests/oracle/suite.h"

namespace oracle {
namespace {

using Product = Tensor& (*)(Tensor&, const Tensor&, const Tensor&);

Tensor stored(Product product, const Tensor& a, const Tensor& b) {
  Tensor out = torch::empty({0}, a.options());
  product(out, a.detach(), b.detach());
  return out;
}

// Far from singular, and with its largest elements off the diagonal.
Tensor invertible(const Tensor& a) { return a + 7 * torch::eye(3, a.options()).roll(1, 0); }

}  // namespace

// clang-format off
SUITE(products) {
  constexpr int kFew = kF32 | kI64 | kStrided;

  suite.given({data({2, 3}), data({3, 4})});
  CASE(torch::mm(a, b));
  CASE(a.mm(b)).only(kF32);
  CASE(a.mm(a)).only(kF32);
  CASE(a.t().mm(a)).only(kEmpty);
  CASE(torch::matmul(a, b));
  CASE(a[0].matmul(b));
  CASE(a.matmul(b.select(1, 0))).only(kFew);
  CASE(stored(torch::mm_out, a, b)).only(kFew);
  CASE(stored(torch::matmul_out, a[0], b)).only(kFew);
  CASE(stored(torch::bmm_out, a.unsqueeze(0), b.unsqueeze(0))).only(kFew);
  STEPS(auto out = a.new_empty({2, 4}, torch::kFloat64); return torch::mm_out(out, a.detach(), b.detach());).only(kF32);
  STEPS(auto out = a.new_empty({2, 4}); return torch::mm_out(out, a, b);).only(kF32);
  CASE(torch::kron(a, b));
  CASE(a[0].kron(b)).only(kFew).differs(kStrided, "LibTorch fails on these strides");
  CASE(torch::kron(b.unsqueeze(0), a[0][0])).only(kFew);
  CASE(torch::linalg_multi_dot({a, b, b.t(), a.t()}));
  CASE(torch::linalg_multi_dot({a[0], b, b[0]})).only(kFew);
  CASE(torch::linalg_multi_dot({a, b, b[0]})).only(kFew);
  CASE(torch::linalg_multi_dot({a})).only(kF32);
  CASE(torch::linalg_multi_dot({a, b[0], b})).only(kF32);
  CASE(torch::chain_matmul({b.t(), a.t(), a})).only(kFew);
  CASE(torch::chain_matmul({a})).only(kF32);
  CASE(torch::chain_matmul({a, a})).only(kF32);

  suite.given({data({2, 2, 3}), data({2, 3, 2})});
  CASE(torch::bmm(a, b));
  CASE(a.bmm(b)).only(kF32);
  CASE(torch::matmul(a, b));
  CASE(torch::matmul(a.unsqueeze(1), b)).only(kFew);
  CASE(torch::matmul(a, b[0])).only(kFew);
  CASE(torch::matmul(a[0], b)).only(kFew);
  CASE(torch::matmul(a[0][0], b)).only(kFew);

  suite.given({data({3}), data({3})});
  CASE(torch::dot(a, b));
  CASE(torch::vdot(a, b)).only(kFew);
  CASE(torch::matmul(a, b)).only(kFew);
  CASE(torch::outer(a, b));
  CASE(torch::ger(a, b)).only(kF32);
  CASE(torch::linalg_vecdot(a, b)).only(kFew);
  CASE(std::tuple(a.dot(b), a.vdot(b), a.outer(b), a.ger(b), a.cross(b))).only(kF32);

  suite.given({data({2, 3}), data({2, 3})});
  CASE(torch::linalg_cross(a, b));
  CASE(torch::cross(a, b)).only(kFew);
  CASE(torch::cross(a.t(), b.t(), 0)).only(kFew);
  CASE(torch::cross(a, b, 0)).only(kF32);
  CASE(torch::linalg_cross(a, b[0])).only(kF32);
  CASE(torch::linalg_vecdot(a, b));
  CASE(torch::linalg_vecdot(a, b, 0)).only(kF32);
  CASE(torch::linear(a, b));
  CASE(torch::linear(a, b[0])).only(kFew);

  suite.given({data({2, 3}), data({3}), data({2})});
  CASE(torch::mv(a, b));
  CASE(a.mv(b)).only(kF32);
  CASE(torch::addmv(c, a, b));
  CASE(c.addmv(a, b, 2, -3)).only(kFew);
  CASE(c.addmv_(a, b, 0.5)).only(kF32);
  CASE(torch::addr(a, c, b));
  CASE(b.addr(c, b, 2, -3)).only(kFew);
  CASE(a.addr_(c, b, 0, 0.5)).only(kFew | kNan);
  CASE(torch::linear(a, a, c));
  CASE(torch::linear(b, a, c)).only(kFew);
  CASE(torch::linear(a.unsqueeze(0), a, c.unsqueeze(1))).only(kFew);

  suite.given({data({2, 4}), data({2, 3}), data({3, 4})});
  CASE(torch::addmm(a, b, c));
  CASE(torch::addmm(a, b, c, 2, -3));
  CASE(torch::addmm(a[0], b, c, 0.5)).only(kFew);
  CASE(torch::addmm(a * NAN, b, c, 0).isnan()).only(kF32);
  CASE(torch::addmm(b, b, c)).only(kF32);
  CASE(std::tuple(a.addmm(b, c), a.addmm(b, c, 2))).only(kF32);
  CASE(a.addmm_(b, c)).only(kFew);
  CASE(a.addmm_(b, c, 0.5, 2)).only(kF32);
  CASE(a[0].addmm_(b, c)).only(kF32);

  suite.given({data({2, 2, 2}), data({2, 2, 3}), data({2, 3, 2})});
  CASE(torch::baddbmm(a, b, c));
  CASE(a[0][0].baddbmm(b, c, 2, -3)).only(kFew);
  CASE(a.baddbmm_(b, c, 0, 0.5)).only(kF32);
  CASE(torch::addbmm(a.sum(0), b, c));
  CASE(a[0][0].addbmm(b, c, 2, -3)).only(kFew);
  CASE(a[0].addbmm_(b, c, 0.5)).only(kF32);

  suite.given({data({2, 3, 3}, -1, 1)});
  CASE(torch::matrix_power(a, 5));
  CASE(a.matrix_power(0)).only(kFew);
  CASE(a.matrix_power(1)).only(kFew);
  CASE(torch::linalg_matrix_power(a[0], 2)).only(kFew);
  CASE(torch::matrix_power(a.narrow(1, 0, 2), 2)).only(kF32);
  CASE(torch::matrix_power(invertible(a) / 7, -3)).reads().only(kF32 | kF64);
  CASE(torch::inverse(invertible(a))).reads().only(kF32 | kF64 | kI64 | kStrided | kEmpty | kZeroDim);
  CASE(torch::linalg_inv(invertible(a[0]).t())).reads().only(kF32 | kF64);
  CASE(torch::ones_like(a).inverse()).reads().only(kF32);
}
// clang-format on

}  // namespace oracle
