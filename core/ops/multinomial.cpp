#include <tarry/factories.h>
#include <tarry/pointwise.h>
#include <tarry/random.h>

#include <bit>

#include "core/ops/compose.h"
#include "core/sharding/factories.h"

namespace tarry {

using namespace core;

namespace {

void check_weights(const Tensor& rows) {
  const Tensor is_valid = ((rows >= 0) & rows.isfinite()).all() & (rows > 0).any(1).all();
  if (!is_valid.item<bool>()) {
    fail(call_name(), "weights must be finite and not negative, with a positive one in each row");
  }
}

// Finds, a bit of the index at a time, how many running totals lie at or below each random point.
Tensor draw_with_replacement(const Tensor& rows, int64_t count,
                             const OptionalGenerator& generator) {
  const int64_t last = rows.size(1) - 1;
  const Tensor running = rows.cumsum(1);
  const Tensor totals = running / running.narrow(1, last, 1);  // They end at exactly one.
  const PlacedLike scope(array_of(rows));
  const Tensor points = rand({rows.size(0), count}, generator, beside(rows, kFloat64));
  Tensor index = zeros_like(points, kInt64);
  for (auto bit = static_cast<int64_t>(std::bit_floor<uint64_t>(last)); bit > 0; bit /= 2) {
    const Tensor passed = totals.gather(1, (index + (bit - 1)).clamp_max(last)) <= points;
    index = where(passed, index + bit, index);
  }
  return index;
}

// A race between exponential clocks, each running at its weight: they ring in the order of a draw.
Tensor draw_without_replacement(const Tensor& rows, int64_t count,
                                const OptionalGenerator& generator) {
  const Tensor times = -(-rand_like(rows, generator)).log1p();
  const Tensor speeds = where(rows > 0, rows / times, 0);
  if (count == 1) return speeds.argmax(1, /*keepdim=*/true);
  return speeds.argsort(int64_t{1}, /*descending=*/true).narrow(1, 0, count).contiguous().detach();
}

}  // namespace

Tensor multinomial(const Tensor& self, int64_t num_samples, bool replacement,
                   const OptionalGenerator& generator) {
  TARRY_CALL("multinomial");
  check_real(self.dtype());
  if (self.dim() != 1 && self.dim() != 2) {
    fail(call_name(), "needs a vector or a matrix of weights, but got {}", describe(self));
  }
  if (num_samples <= 0 || (!replacement && num_samples > self.size(-1))) {
    fail(call_name(), "cannot draw {} samples from {} categories {} replacement", num_samples,
         self.size(-1), replacement ? "with" : "without");
  }
  const Tensor rows = (self.dim() == 1 ? self.unsqueeze(0) : self).detach().to(kFloat64);
  check_weights(rows);
  Tensor samples = replacement ? draw_with_replacement(rows, num_samples, generator)
                               : draw_without_replacement(rows, num_samples, generator);
  return self.dim() == 1 ? reshaped(std::move(samples), num_samples) : samples;
}

}  // namespace tarry
