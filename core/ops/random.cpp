#include <tarry/factories.h>
#include <tarry/pointwise.h>
#include <tarry/random.h>
#include <tarry/shape.h>

#include <bit>
#include <cmath>
#include <mutex>
#include <utility>

#include "core/ops/compose.h"
#include "core/ops/seed.h"
#include "core/tensor/default_device.h"

namespace tarry {

using namespace core;

namespace {

// Hands out stretches of one Philox stream.
class Generator {
 public:
  struct Stretch {
    uint64_t seed;
    uint64_t offset;
  };

  void restart(uint64_t seed) {
    const std::lock_guard lock(mutex_);
    next_ = {seed, 0};
  }

  Stretch reserve(uint64_t count) {
    const std::lock_guard lock(mutex_);
    return std::exchange(next_, {next_.seed, next_.offset + count});
  }

 private:
  std::mutex mutex_;
  Stretch next_ = {0, 0};
};

constinit Generator generator;

Tensor draw(const ir::OpDef& distribution, IntArrayRef size, TensorOptions options) {
  check_new(size, options);
  check_real(options.dtype());
  const auto [seed, offset] = generator.reserve(ir::numel(size));
  return finish_new(generate(distribution, {seed, offset}, size, options), options);
}

void check_weights(const Tensor& rows) {
  const Tensor is_valid = ((rows >= 0) & rows.isfinite()).all() & (rows > 0).any(1).all();
  if (!is_valid.item<bool>()) {
    fail(call_name(), "weights must be finite and not negative, with a positive one in each row");
  }
}

// Finds, a bit of the index at a time, how many running totals lie at or below each random point.
Tensor draw_with_replacement(const Tensor& rows, int64_t count) {
  const int64_t last = rows.size(1) - 1;
  const Tensor running = rows.cumsum(1);
  const Tensor totals = running / running.narrow(1, last, 1);  // They end at exactly one.
  const Tensor points = rand({rows.size(0), count}, beside(rows, kFloat64));
  Tensor index = zeros_like(points, kInt64);
  for (auto bit = static_cast<int64_t>(std::bit_floor<uint64_t>(last)); bit > 0; bit /= 2) {
    const Tensor passed = totals.gather(1, (index + (bit - 1)).clamp_max(last)) <= points;
    index = where(passed, index + bit, index);
  }
  return index;
}

// A race between exponential clocks, each running at its weight: they ring in the order of a draw.
Tensor draw_without_replacement(const Tensor& rows, int64_t count) {
  const Tensor times = -(-rand_like(rows)).log1p();
  const Tensor speeds = where(rows > 0, rows / times, 0);
  std::vector<Tensor> winners;
  for (int64_t i = 0; i < count; ++i) {
    winners.push_back(speeds.argmax(1, /*keepdim=*/true));
    if (i + 1 < count) speeds.scatter_(1, winners.back(), -1);
  }
  return cat(winners, 1);
}

}  // namespace

void manual_seed(uint64_t seed) { generator.restart(seed); }

std::pair<uint64_t, uint64_t> core::fresh_seed() {
  const auto [seed, offset] = generator.reserve(1);
  return {seed, offset};
}

Tensor rand(IntArrayRef size, TensorOptions options) {
  TARRY_FACTORY("rand", options);
  return draw(ir::ops::uniform, size, options);
}

Tensor randn(IntArrayRef size, TensorOptions options) {
  TARRY_FACTORY("randn", options);
  return draw(ir::ops::normal, size, options);
}

Tensor rand_like(const Tensor& self, TensorOptions options) {
  TARRY_CALL("rand_like");
  return make_like(self, options, rand);
}

Tensor randn_like(const Tensor& self, TensorOptions options) {
  TARRY_CALL("randn_like");
  return make_like(self, options, randn);
}

Tensor randint(int64_t high, IntArrayRef size, TensorOptions options) {
  TARRY_FACTORY("randint", options);
  return randint(0, high, size, options);
}

Tensor randint(int64_t low, int64_t high, IntArrayRef size, TensorOptions options) {
  TARRY_FACTORY("randint", options);
  if (low >= high) fail(call_name(), "low, {}, must be less than high, {}", low, high);
  const ScalarType dtype = options.dtype_opt().value_or(kInt64);
  check_fits(low, dtype);
  check_fits(high - 1, dtype);
  check_new(size, options);
  // Measured from the middle, any range fits in an i64. One wider than 2^53 has gaps.
  const uint64_t range = static_cast<uint64_t>(high) - static_cast<uint64_t>(low);
  const uint64_t half = range / 2;
  const Tensor points =
      rand(size, TensorOptions(kFloat64).device(options.device())) * static_cast<double>(range);
  const Tensor centred = (points.floor() - static_cast<double>(half)).to(kInt64);
  const Tensor values = centred + (static_cast<uint64_t>(low) + half);
  return finish_new(values.clamp(low, high - 1).to(dtype), options);
}

Tensor& Tensor::uniform_(double from, double to) const {
  TARRY_CALL("uniform_");
  if (!(from <= to) || !std::isfinite(to - from)) {
    fail(call_name(), "[{}, {}) is not a finite range", from, to);
  }
  return copy_(widened(rand(sizes(), options())) * (to - from) + from);
}

Tensor& Tensor::normal_(double mean, double std) const {
  TARRY_CALL("normal_");
  if (!(std >= 0)) fail(call_name(), "std must be at least 0, but is {}", std);
  return copy_(randn(sizes(), beside(*this, ir::wide(dtype()))) * std + mean);
}

Tensor& Tensor::bernoulli_(double p) const {
  TARRY_CALL("bernoulli_");
  if (!(p >= 0 && p <= 1)) fail(call_name(), "p must be in [0, 1], but is {}", p);
  return copy_(rand(sizes(), device()) < p);
}

Tensor bernoulli(const Tensor& self) {
  TARRY_CALL("bernoulli");
  return (rand(self.sizes(), beside(self, ir::wide(self.dtype()))) < self).to(self.dtype());
}

Tensor multinomial(const Tensor& self, int64_t num_samples, bool replacement) {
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
  Tensor samples = replacement ? draw_with_replacement(rows, num_samples)
                               : draw_without_replacement(rows, num_samples);
  return self.dim() == 1 ? reshaped(std::move(samples), num_samples) : samples;
}

}  // namespace tarry
