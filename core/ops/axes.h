// What the reductions share.
#pragma once

#include "core/ops/compose.h"

namespace tarry::core {

// The dimensions that a call reduces, for tensors of one shape. None means all.
class Axes {
 public:
  Axes(const Tensor& self, OptionalIntArrayRef dims, bool keepdim);

  // How many elements go into each result.
  int64_t count() const;
  // Throws if that is none.
  const Axes& nonempty() const;

  Tensor reduce(const ir::OpDef& op, const Tensor& x) const;

 private:
  IntArrayRef sizes_;
  DimVector dims_;
  bool keepdim_;
};

// The dtype of a sum or a product.
inline ScalarType accumulation_type(const Tensor& self, std::optional<ScalarType> requested) {
  return requested.value_or(self.is_floating_point() ? self.dtype() : kInt64);
}

// x^(1 / p), with gradient zero at zero, where norms and deviations have a kink.
Tensor root(const Tensor& x, double p);

}  // namespace tarry::core
