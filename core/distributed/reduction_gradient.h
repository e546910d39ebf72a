// The gradient of a reduction across ranks.
#pragma once

#include <tarry/distributed/collectives.h>
#include <tarry/pointwise.h>

#include "core/autograd/custom.h"
#include "core/autograd/history.h"

namespace tarry::distributed {

// Turns the gradient of a whole reduced tensor into that of this rank's operand.
class ReductionGradient {
 public:
  ReductionGradient(const Tensor& operand, ReduceOp op, ProcessGroup group)
      : op_(op), group_(group) {
    const bool is_linear = op == ReduceOp::SUM || op == ReduceOp::AVG || op == ReduceOp::PREMUL_SUM;
    if (!is_linear && core::needs_backward(operand)) operand_ = core::frozen(operand);
  }

  Tensor operator()(const Tensor& gradient) const {
    switch (op_) {
      case ReduceOp::SUM: return gradient;
      case ReduceOp::AVG: return gradient / group_.size();
      case ReduceOp::PREMUL_SUM: return gradient * op_.factor();
      case ReduceOp::PRODUCT: return gradient * product_of_others();
      case ReduceOp::MIN:
      case ReduceOp::MAX: break;
    }
    // Ranks that tie share it, as in amax.
    const Tensor wins =
        (operand_ == all_reduce(operand_.detach(), op_, group_)).to(gradient.dtype());
    return gradient * wins / all_reduce(wins, ReduceOp::SUM, group_);
  }

 private:
  // Dividing the product by this rank's factor would be wrong where that is zero.
  Tensor product_of_others() const {
    const Tensor factors = all_gather(operand_.unsqueeze(0), group_);
    factors[group_.rank()] = 1;
    return factors.prod(0);
  }

  Tensor operand_;
  ReduceOp op_;
  ProcessGroup group_;
};

}  // namespace tarry::distributed
