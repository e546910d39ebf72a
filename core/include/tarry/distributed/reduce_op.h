// How the ranks' elements combine.
//
//   dist::all_reduce(x, dist::ReduceOp::MAX);
//   dist::all_reduce(x, dist::ReduceOp::premul_sum(my_share_of_the_batch));
#pragma once

#include <tarry/scalar.h>

namespace tarry::distributed {

class ReduceOp {
 public:
  // On bool, SUM and MAX are "or", and PRODUCT and MIN are "and". AVG truncates integers.
  enum RedOpType : uint8_t { SUM, AVG, PRODUCT, MIN, MAX, PREMUL_SUM };

  ReduceOp(RedOpType type = SUM) : type_(type) {}

  // The sum of each rank's real tensor times that rank's own factor.
  static ReduceOp premul_sum(const Scalar& factor) {
    ReduceOp op(PREMUL_SUM);
    op.factor_ = factor;
    return op;
  }

  operator RedOpType() const { return type_; }
  const Scalar& factor() const { return factor_; }

 private:
  RedOpType type_;
  Scalar factor_ = 1;
};

}  // namespace tarry::distributed
