#include <tarry/nn/channel_norm.h>
#include <tarry/pointwise.h>
#include <tarry/shape.h>

#include "core/nn/define_layer.h"
#include "core/ops/compose.h"

namespace tarry::nn {

Tensor functional::local_response_norm(const Tensor& input,
                                       const LocalResponseNormFuncOptions& options) {
  TARRY_CALL("local_response_norm");
  core::check_dims_at_least(input, 3);
  const int64_t size = options.size();
  if (size < 1) fail(core::call_name(), "the size must be at least 1, but is {}", size);

  const Tensor x = core::widened(input);
  DimVector padding(2 * (input.dim() - 2), 0);
  padding.append({size / 2, (size - 1) / 2});
  const Tensor squares = constant_pad_nd(x.square(), padding);
  Tensor total = squares.narrow(1, 0, input.size(1));
  for (int64_t shift = 1; shift < size; ++shift) {
    total = total + squares.narrow(1, shift, input.size(1));
  }
  const Tensor result = x / (total / size * options.alpha() + options.k()).pow(options.beta());
  return input.is_floating_point() ? result.to(input.dtype()) : result;
}

UNARY_LAYER(LocalResponseNorm, local_response_norm, shown(options.size()), FIELD(alpha),
            FIELD(beta), FIELD(k))

}  // namespace tarry::nn
