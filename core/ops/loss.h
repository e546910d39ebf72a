// What the losses share.
#pragma once

#include <tarry/losses.h>

#include "core/ops/compose.h"

namespace tarry::core {

inline Tensor reduced(const Tensor& losses, int64_t reduction) {
  switch (reduction) {
    case Reduction::None: return losses;
    case Reduction::Mean: return losses.mean();
    case Reduction::Sum: return losses.sum();
    default: fail(call_name(), "the reduction must be None, Mean or Sum, but is {}", reduction);
  }
}

// Reduces formula(self, target). Both are promoted, and halves are rounded once, at the end.
template <typename Formula>
Tensor elementwise_loss(const Tensor& self, const Tensor& target, int64_t reduction,
                        const Formula& formula) {
  const ScalarType dtype = result_type({self, target});
  check_real(dtype);
  const Aligned both(ir::wide(dtype), {self, target});
  return reduced(formula(both[0].tensor(), both[1].tensor()), reduction).to(dtype);
}

inline void check_same_dims(const Tensor& a, const Tensor& b, const Tensor& c) {
  if (a.dim() == b.dim() && a.dim() == c.dim()) return;
  fail(call_name(), "{}, {} and {} must have the same number of dimensions", describe(a),
       describe(b), describe(c));
}

// Checks one factor for each class, and widens them. They may be undefined.
inline Tensor class_weights(const std::optional<Tensor>& weight, const Tensor& scores) {
  if (!is_given(weight)) return {};
  check_same_dtype(scores, *weight);
  if (!weight->sizes().equals(scores.size(-1))) {
    fail(call_name(), "{} classes need one weight each, but got {}", scores.size(-1),
         describe(*weight));
  }
  return widened(*weight);
}

}  // namespace tarry::core
