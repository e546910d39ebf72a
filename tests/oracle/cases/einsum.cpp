#include "tests/oracle/suite.h"

namespace oracle {

// clang-format off
SUITE(einsum) {
  using torch::einsum;
  constexpr int kFew = kF32 | kI64 | kStrided | kEmpty;

  suite.given({data({3, 3, 2})});
  CASE(einsum("ijk->kji", {a}));
  CASE(einsum("ijk->j", {a}));
  CASE(einsum("iik", {a}));
  CASE(einsum("iik->ki", {a})).only(kFew);
  CASE(einsum("bAc", {a})).only(kF32);
  CASE(einsum("...k->k...", {a})).only(kFew);
  CASE(einsum("...k->k", {a})).only(kFew);
  CASE(einsum(" i ... -> ", {a})).only(kF32);
  CASE(einsum("i...i", {a.transpose(1, 2)})).only(kF32);
  CASE(einsum("iii->i", {a.narrow(0, 0, 2).narrow(1, 0, 2)})).only(kF32);
  CASE(einsum("ijk->ik", {a.narrow(1, 0, 1)})).only(kFew);
  CASE(einsum("...", {a})).only(kF32 | kZeroDim);
  CASE(einsum("", {a})).only(kF32 | kZeroDim);
  CASE(einsum("ij", {a})).only(kF32);
  CASE(einsum("ijkl...", {a})).only(kF32);
  CASE(einsum("iji", {a})).only(kF32);
  CASE(einsum("ijk->l", {a})).only(kF32);
  CASE(einsum("ijk->ii", {a})).only(kF32);
  CASE(einsum("i1k", {a})).only(kF32);
  CASE(einsum("i..k", {a})).only(kF32);
  CASE(einsum("...i...", {a})).only(kF32);
  CASE(einsum("ijk-k", {a})).only(kF32);
  CASE(einsum("ijk,ijk", {a})).only(kF32);
  CASE(einsum("ijk", {})).only(kF32);

  suite.given({data({2, 3}), data({2, 3})});
  CASE(einsum("ij,kj->ik", {a, b}));
  CASE(einsum("ij,ik", {a, b}));
  CASE(einsum("ij,ij->ij", {a, b}));
  CASE(einsum("ij,ij->i", {a, b}));
  CASE(einsum("ij,ij", {a, b})).only(kFew | kBroadcast);
  CASE(einsum("ij,kj->ki", {a, b})).only(kFew);
  CASE(einsum("ij,kl->kjil", {a, b})).only(kFew);
  CASE(einsum("ij,kl->", {a, b})).only(kFew);
  CASE(einsum("ij,kj->i", {a, b})).only(kFew);
  CASE(einsum(",ij->ji", {a[0][0], b})).only(kF32);
  CASE(einsum("ij,jk", {a, b})).only(kF32);
  CASE(einsum("ij,kj->ikj", {a.narrow(1, 0, 1), b.narrow(1, 0, 1)})).only(kF32);
  CASE(torch::inner(a, b));
  CASE(a[0].inner(b)).only(kF32);
  CASE(torch::inner(a, b.t())).only(kF32);

  suite.given({data({2, 3, 2, 2}), data({2, 2, 2, 2})});
  CASE(einsum("bthd,bshd->bhts", {a, b}));
  CASE(einsum("...td,...sd->...ts", {a.transpose(1, 2), b[0]})).only(kF32 | kF64 | kStrided);
  CASE(einsum("...d,...d", {a, b.narrow(1, 0, 1)})).only(kFew);
  CASE(einsum("a...b,bcca->...", {a, b})).only(kF32 | kF64);
  CASE(torch::tensordot(a, b, {0, -1}, {0, 1}));
  CASE(torch::tensordot(a[0], b[0][0], {}, {})).only(kF32);
  CASE(torch::tensordot(a.select(1, 0), b[0], {0, 1, 2}, {2, 0, 1})).only(kF32 | kI64);
  CASE(torch::tensordot(a, b, {1}, {1})).only(kF32);
  CASE(torch::tensordot(a, b, {0, 2}, {1})).only(kF32);
  CASE(torch::tensordot(a, b, {0, 0}, {1, 2})).only(kF32);

  suite.given({data({2, 3}), data({4, 3, 2}), data({2, 2}), data({4})});
  CASE(einsum("bn,anm,bm->ba", {a, b, c}));
  CASE(einsum("bn,anm,bm,a", {a, b, c, d})).only(kFew | kF64);
  CASE(einsum("a,bn,mm,anm->nab", {d, a, c, b})).only(kF32 | kF64);
}
// clang-format on

}  // namespace oracle
