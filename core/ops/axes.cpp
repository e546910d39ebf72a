#include "core/ops/axes.h"

#include <tarry/pointwise.h>

#include "core/autograd/gradient.h"

namespace tarry::core {

Axes::Axes(const Tensor& self, OptionalIntArrayRef dims, bool keepdim)
    : sizes_(self.sizes()),
      dims_(wrap_dims(dims.value_or(IntArrayRef()), self.dim())),
      keepdim_(keepdim) {
  if (dims_.empty() || sizes_.empty()) dims_ = all_dims(sizes_.size());
  std::sort(dims_.begin(), dims_.end());
}

int64_t Axes::count() const {
  int64_t count = 1;
  for (const int64_t dim : dims_) count *= sizes_[dim];
  return count;
}

const Axes& Axes::nonempty() const {
  if (count() == 0) {
    fail(call_name(), "needs an element, but dims {} of sizes {} hold none", ir::to_string(dims_),
         ir::to_string(sizes_));
  }
  return *this;
}

Tensor Axes::reduce(const ir::OpDef& op, const Tensor& x) const {
  if (dims_.empty()) return x.clone();
  Tensor result = dispatch(op, {x}, dims_);
  return keepdim_ ? reshaped(std::move(result), with_ones_at(sizes_, dims_)) : result;
}

Tensor root(const Tensor& x, double p) {
  static constexpr Gradient kGradient = {
      {kA | kResult, [](Context& c) {
         const Tensor is_zero = c.a() == 0;
         const Tensor slope = c.result() / (where(is_zero, 1, c.a()) * c.operand(1).scalar());
         return where(is_zero, 0, c.grad() * slope);
       }}};
  return with_gradient(kGradient, {x, p}, [&] { return x.pow(1 / p); });
}

}  // namespace tarry::core
