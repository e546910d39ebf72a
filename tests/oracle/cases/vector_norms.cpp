#include "tests/oracle/suite.h"

namespace oracle {

// clang-format off
SUITE(vector_norms) {
  suite.given({data({2, 3, 2})});
  CASE(torch::norm(a));
  CASE(a.norm(1));
  CASE(a.norm(0));
  CASE(a.norm(0.5));
  CASE(a.norm(3, 0));
  CASE(a.norm(-1.5, {0}));
  CASE(a.norm(INFINITY, {0, 1}, true));
  CASE(torch::norm(a, -INFINITY, 1));
  CASE(torch::norm(a, 2, torch::kFloat64));
  CASE(a.norm(std::nullopt, torch::kFloat32));
  CASE(std::tuple(a.norm(2, 1, true, torch::kFloat64), torch::norm(a, 1, 0, false, torch::kFloat64))).only(kF32);
  CASE(torch::frobenius_norm(a, {0, 1}));
  CASE(torch::frobenius_norm(a, {0, 1, 2})).only(kF32);
  CASE(torch::linalg_vector_norm(a));
  CASE(torch::linalg_vector_norm(a, 1, {0, 2}, true, torch::kFloat64));
  CASE(torch::linalg_norm(a));
  CASE(torch::linalg_norm(a, std::nullopt, {1, 2}, true)).only(kF32);
  CASE(torch::linalg_norm(a, std::nullopt, {0, 1, 2})).only(kF32);
  CASE(std::tuple(torch::linalg_norm(a, 1, -1), torch::linalg_norm(a, 2, {1}, true),
                  torch::linalg_norm(a, std::nullopt, 0))).only(kF32);
  CASE(torch::linalg_matrix_norm(a));

  CASE(torch::renorm(a, 2, 1, 2)).gradient_differs(kNan, "a NaN reaches all of its slice");
  CASE(a.renorm(1, -1, 100)).only(kF32);
  CASE(a.renorm_(3, 0, 1)).only(kF32 | kStrided);
  CASE(a.renorm(0, 0, 1)).only(kF32);
  CASE(a.renorm(2, 0, -1)).only(kF32);

  suite.given({data({2, 3}), data({2, 3})});
  CASE(torch::dist(a, b));
  CASE(a.dist(b, 1)).only(kF32);

  suite.given({data({2, 3}), data({4, 3})});
  CASE(torch::cdist(a, b));
  CASE(torch::cdist(a, b, 2, 1));
  CASE(torch::cdist(a, b, 1)).gradient_differs(kNan, "it is zero at a NaN, as that of abs() is");
  CASE(std::tuple(torch::cdist(a, b, 0), torch::cdist(a, b, 1.5), torch::cdist(a, b, INFINITY))).only(kF32);
  CASE(torch::cdist(a, a)).only(kF32);
  CASE(torch::cdist(a, b.t())).only(kF32);
  CASE(torch::cdist(a, b, -1)).only(kF32);
  CASE(torch::cdist(a, b, 2, 3)).only(kF32);

  suite.given({data({2, 1, 2, 3}), data({3, 26, 3})});
  CASE(torch::cdist(a, b)).only(kF32 | kF64);
  CASE(torch::cdist(a, b, 2, 2)).only(kF32);
}
// clang-format on

}  // namespace oracle
