#include "core/autograd/placement.h"

#include "core/autograd/history.h"
#include "core/sharding/storage.h"
#include "core/sharding/view.h"

namespace tarry::core {

ShardingPtr gradient_sharding(const Array& array) {
  const ShardingPtr own = sharding_of(array);
  return own && own->has_partial() ? std::make_shared<Sharding>(own->without_partials()) : own;
}

Tensor redistributed(const Tensor& tensor, const ShardingPtr& sharding, ir::Why why) {
  Tensor result = make_tensor(placed(array_of(tensor), sharding, why));
  if (!is_tracked(tensor)) return result;
  // The way back from a Partial would be a reduction that may never be needed.
  const ShardingPtr home = sharding_of(array_of(tensor));
  return derived_from(tensor, std::move(result), [home](const Tensor& gradient, IntArrayRef) {
    return home && home->has_partial() ? gradient : placed_gradient(gradient, home);
  });
}

Tensor placed_gradient(const Tensor& gradient, const ShardingPtr& sharding) {
  if (is_placed(array_of(gradient), sharding)) return gradient;
  // set_data() has given its tensor other sizes since the forward pass.
  if (sharding && gradient.sizes() != sharding->sizes) return gradient;
  return redistributed(gradient, sharding, ir::Why::kGradient);
}

void place_like(const Tensor& model, Tensor& tensor) {
  const ShardingPtr sharding = gradient_sharding(array_of(model));
  const ShardingPtr own = sharding_of(array_of(tensor));
  if (own == sharding || (own && sharding && *own == *sharding)) return;
  tensor = redistributed(tensor, sharding, ir::Why::kOperand);
}

}  // namespace tarry::core
