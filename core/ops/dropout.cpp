#include "core/ops/dropout.h"

#include <tarry/layers.h>
#include <tarry/pointwise.h>
#include <tarry/random.h>

#include <cmath>

#include "core/ops/compose.h"
#include "core/ops/copy.h"
#include "core/sharding/factories.h"

namespace tarry {

using namespace core;

void core::check_dropout_probability(double p) {
  if (!(p >= 0 && p <= 1)) {
    fail(call_name(), "the dropout probability must be in [0, 1], but is {}", p);
  }
}

namespace {

// Uniform numbers that broadcast to `input`. What has one below p is dropped.
Tensor for_elements(const Tensor& input) { return rand_like(input, kFloat32); }

Tensor for_channels(const Tensor& input) {
  check_dims_at_least(input, 2);
  DimVector sizes(input.dim(), 1);
  std::copy_n(input.sizes().begin(), 2, sizes.begin());
  const PlacedLike scope(array_of(input));
  return rand(sizes, beside(input, kFloat32));
}

Tensor zeroed(const Tensor& input, const Tensor& is_kept, double p) {
  return where(is_kept, input * (p < 1 ? 1 / (1 - p) : 0), 0);
}

Tensor saturated(const Tensor& input, const Tensor& is_kept, double p) {
  constexpr double kSeluLimit = -1.7580993408473766;
  const double scale = p < 1 ? 1 / std::sqrt((1 - p) * (1 + p * kSeluLimit * kSeluLimit)) : 0;
  return ((where(is_kept, widened(input), kSeluLimit) - p * kSeluLimit) * scale).to(input.dtype());
}

bool drops_any(double p, bool train) {
  check_dropout_probability(p);
  return train && p > 0;
}

template <auto kDraw, auto kDrop>
Tensor dropped(const Tensor& input, double p) {
  check_real(input.dtype());
  return kDrop(input, kDraw(input) >= p, p);
}

}  // namespace

#define DROPOUT(name, draw, drop)                                       \
  Tensor name(const Tensor& input, double p, bool train) {              \
    TARRY_CALL(#name);                                                  \
    return drops_any(p, train) ? dropped<draw, drop>(input, p) : input; \
  }                                                                     \
  Tensor& name##_(const Tensor& self, double p, bool train) {           \
    TARRY_CALL(#name "_");                                              \
    if (!drops_any(p, train)) return const_cast<Tensor&>(self);         \
    return in_place(self, dropped<draw, drop>, p);                      \
  }

DROPOUT(dropout, for_elements, zeroed)
DROPOUT(feature_dropout, for_channels, zeroed)
DROPOUT(alpha_dropout, for_elements, saturated)
DROPOUT(feature_alpha_dropout, for_channels, saturated)

}  // namespace tarry
