#include <tarry/factories.h>
#include <tarry/pointwise.h>
#include <tarry/random.h>

#include <cmath>
#include <numbers>

#include "core/autograd/history.h"
#include "core/ops/compose.h"
#include "core/sharding/factories.h"
#include "core/tensor/default_device.h"
#include "core/tensor/generator.h"

namespace tarry {

using namespace core;

namespace {

Tensor draw(const ir::OpDef& distribution, IntArrayRef size, const OptionalGenerator& generator,
            TensorOptions options) {
  check_new(size, options);
  check_real(options.dtype());
  const auto [seed, offset] = reserve_numbers(generator, options.device().type(), ir::numel(size));
  return finish_new(generate(distribution, {seed, offset}, size, options), options);
}

// Numbers for the elements of a real tensor, to be rounded to its dtype once they are transformed.
Tensor wide_draw(const ir::OpDef& distribution, const Tensor& target,
                 const OptionalGenerator& generator) {
  const PlacedLike scope(array_of(target));
  return draw(distribution, target.sizes(), generator, beside(target, ir::wide(target.dtype())));
}

// In [low, last].
Tensor draw_integers(int64_t low, int64_t last, IntArrayRef size,
                     const OptionalGenerator& generator, TensorOptions options) {
  check_fits(low, options.dtype());
  check_fits(last, options.dtype());
  if (options.dtype() == kBool && (low < 0 || last > 1)) {
    fail(call_name(), "bool does not hold all of {} to {}", low, last);
  }
  // Measured from the middle, any range fits in an i64. One wider than 2^53 has gaps.
  const uint64_t span = static_cast<uint64_t>(last) - static_cast<uint64_t>(low);
  const uint64_t half = span - span / 2;
  const Tensor points = rand(size, generator, TensorOptions(kFloat64).device(options.device())) *
                        (static_cast<double>(span) + 1);
  const Tensor centred = (points.floor() - static_cast<double>(half)).to(kInt64);
  const Tensor values = centred + (static_cast<uint64_t>(low) + half);
  return finish_new(values.clamp(low, last).to(options.dtype()), options);
}

// The dtype holds every whole number from zero to this one.
int64_t last_whole_number(ScalarType dtype) {
  if (isReducedFloatingType(dtype)) return dtype == kFloat16 ? 1 << 11 : 1 << 8;
  return visit_scalar_type(dtype, []<typename T>(T) -> int64_t {
    if constexpr (std::is_integral_v<T>) return std::numeric_limits<T>::max();
    return int64_t{1} << (std::is_same_v<T, float> ? 24 : 53);
  });
}

void check_order(int64_t low, int64_t high) {
  if (low >= high) fail(call_name(), "low, {}, must be less than high, {}", low, high);
}

void check_std(double std) {
  if (!(std >= 0)) fail(call_name(), "std must be at least 0, but is {}", std);
}

void check_positive(std::string_view name, double value) {
  if (!(value > 0)) fail(call_name(), "{} must be greater than 0, but is {}", name, value);
}

// As in LibTorch, a sample requires grad if its distribution's parameter does.
Tensor with_zero_gradient(const Tensor& parameter, const Tensor& sample) {
  if (!is_tracked(parameter)) return sample;
  return where(filled({}, false, beside(sample, kBool)), parameter.to(sample.dtype()), sample);
}

Tensor successes(const Tensor& p, const Tensor& target, const OptionalGenerator& generator) {
  const PlacedLike scope(array_of(is_distributed(array_of(p)) ? p : target));
  const IntArrayRef sizes = target.sizes();
  return rand(sizes, generator, beside(p, ir::wide(p.dtype()))) < p.expand(sizes);
}

}  // namespace

Tensor rand(IntArrayRef size, TensorOptions options) {
  TARRY_FACTORY("rand", options);
  return rand(size, std::nullopt, options);
}

Tensor rand(IntArrayRef size, const OptionalGenerator& generator, TensorOptions options) {
  TARRY_FACTORY("rand", options);
  return draw(ir::ops::uniform, size, generator, options);
}

Tensor rand_like(const Tensor& self, TensorOptions options, std::optional<MemoryFormat> format) {
  TARRY_CALL("rand_like");
  return rand_like(self, std::nullopt, options, format);
}

Tensor rand_like(const Tensor& self, const OptionalGenerator& generator, TensorOptions options,
                 std::optional<MemoryFormat> format) {
  TARRY_CALL("rand_like");
  return make_like(self, with_format(options, format), [&](IntArrayRef size, TensorOptions like) {
    return rand(size, generator, like);
  });
}

Tensor randn(IntArrayRef size, TensorOptions options) {
  TARRY_FACTORY("randn", options);
  return randn(size, std::nullopt, options);
}

Tensor randn(IntArrayRef size, const OptionalGenerator& generator, TensorOptions options) {
  TARRY_FACTORY("randn", options);
  return draw(ir::ops::normal, size, generator, options);
}

Tensor randn_like(const Tensor& self, TensorOptions options, std::optional<MemoryFormat> format) {
  TARRY_CALL("randn_like");
  return randn_like(self, std::nullopt, options, format);
}

Tensor randn_like(const Tensor& self, const OptionalGenerator& generator, TensorOptions options,
                  std::optional<MemoryFormat> format) {
  TARRY_CALL("randn_like");
  return make_like(self, with_format(options, format), [&](IntArrayRef size, TensorOptions like) {
    return randn(size, generator, like);
  });
}

Tensor randint(int64_t high, IntArrayRef size, TensorOptions options) {
  TARRY_FACTORY("randint", options);
  return randint(0, high, size, std::nullopt, options);
}

Tensor randint(int64_t high, IntArrayRef size, const OptionalGenerator& generator,
               TensorOptions options) {
  TARRY_FACTORY("randint", options);
  return randint(0, high, size, generator, options);
}

Tensor randint(int64_t low, int64_t high, IntArrayRef size, TensorOptions options) {
  TARRY_FACTORY("randint", options);
  return randint(low, high, size, std::nullopt, options);
}

Tensor randint(int64_t low, int64_t high, IntArrayRef size, const OptionalGenerator& generator,
               TensorOptions options) {
  TARRY_FACTORY("randint", options);
  check_order(low, high);
  return draw_integers(low, high - 1, size, generator,
                       options.dtype(options.dtype_opt().value_or(kInt64)));
}

Tensor randint_like(const Tensor& self, int64_t high, TensorOptions options,
                    std::optional<MemoryFormat> format) {
  TARRY_CALL("randint_like");
  return randint_like(self, 0, high, options, format);
}

Tensor randint_like(const Tensor& self, int64_t low, int64_t high, TensorOptions options,
                    std::optional<MemoryFormat> format) {
  TARRY_CALL("randint_like");
  return make_like(self, with_format(options, format), [&](IntArrayRef size, TensorOptions like) {
    return randint(low, high, size, like);
  });
}

Tensor randperm(int64_t n, TensorOptions options) {
  TARRY_FACTORY("randperm", options);
  return randperm(n, std::nullopt, options);
}

Tensor randperm(int64_t n, const OptionalGenerator& generator, TensorOptions options) {
  TARRY_FACTORY("randperm", options);
  const ScalarType dtype = options.dtype_opt().value_or(kInt64);
  check_new(n, options);
  check_not_bool(dtype);
  if (n - 1 > last_whole_number(dtype)) {
    fail(call_name(), "{} does not hold every number below {}", ir::name_of(dtype), n);
  }
  // With 53 random bits, the ties that would favour the identity are too rare to matter.
  const Tensor keys = rand(n, generator, TensorOptions(kFloat64).device(options.device()));
  return finish_new(keys.argsort().to(dtype), options);
}

Tensor normal(double mean, double std, IntArrayRef size, const OptionalGenerator& generator,
              TensorOptions options) {
  TARRY_FACTORY("normal", options);
  return finish_new(empty(size, options.requires_grad(false)).normal_(mean, std, generator),
                    options);
}

Tensor normal(const Tensor& mean, double std, const OptionalGenerator& generator) {
  TARRY_CALL("normal");
  check_std(std);
  const Tensor sample = wide_draw(ir::ops::normal, mean, generator) * std + mean.detach();
  return with_zero_gradient(mean, sample.to(mean.dtype())).contiguous();
}

Tensor normal(double mean, const Tensor& std, const OptionalGenerator& generator) {
  TARRY_CALL("normal");
  const Tensor sample = wide_draw(ir::ops::normal, std, generator) * std.detach() + mean;
  return with_zero_gradient(std, sample.to(std.dtype())).contiguous();
}

Tensor normal(const Tensor& mean, const Tensor& std, const OptionalGenerator& generator) {
  TARRY_CALL("normal");
  const Tensor centres = mean.detach().expand(broadcast_sizes(mean.sizes(), std.sizes()));
  const Tensor model = is_distributed(array_of(std)) ? std.expand_as(centres) : centres;
  const PlacedLike scope(array_of(model));
  const Tensor numbers =
      draw(ir::ops::normal, centres.sizes(), generator, beside(mean, ir::wide(mean.dtype())));
  const Tensor sample = numbers * std.detach() + centres;
  return with_zero_gradient(mean, with_zero_gradient(std, sample.to(mean.dtype()))).contiguous();
}

Tensor bernoulli(const Tensor& self, const OptionalGenerator& generator) {
  TARRY_CALL("bernoulli");
  const Tensor sample = successes(self, self, generator).to(self.dtype());
  return with_zero_gradient(self, sample).contiguous();
}

Tensor bernoulli(const Tensor& self, double p, const OptionalGenerator& generator) {
  TARRY_CALL("bernoulli");
  return with_zero_gradient(self, self.new_empty(self.sizes()).bernoulli_(p, generator))
      .contiguous();
}

Tensor& Tensor::bernoulli_(double p, const OptionalGenerator& generator) const {
  TARRY_CALL("bernoulli_");
  if (!(p >= 0 && p <= 1)) fail(call_name(), "p must be in [0, 1], but is {}", p);
  const PlacedLike scope(array_of(*this));
  return copy_(rand(sizes(), generator, device()) < p);
}

Tensor& Tensor::bernoulli_(const Tensor& p, const OptionalGenerator& generator) const {
  TARRY_CALL("bernoulli_");
  return copy_(successes(p, *this, generator));
}

Tensor& Tensor::uniform_(double from, double to, const OptionalGenerator& generator) const {
  TARRY_CALL("uniform_");
  if (!(from <= to) || !std::isfinite(to - from)) {
    fail(call_name(), "[{}, {}) is not a finite range", from, to);
  }
  const PlacedLike scope(array_of(*this));
  return copy_(widened(rand(sizes(), generator, options())) * (to - from) + from);
}

Tensor& Tensor::normal_(double mean, double std, const OptionalGenerator& generator) const {
  TARRY_CALL("normal_");
  check_std(std);
  return copy_(wide_draw(ir::ops::normal, *this, generator) * std + mean);
}

Tensor& Tensor::log_normal_(double mean, double std, const OptionalGenerator& generator) const {
  TARRY_CALL("log_normal_");
  check_positive("std", std);
  return copy_((wide_draw(ir::ops::normal, *this, generator) * std + mean).exp());
}

Tensor& Tensor::exponential_(double rate, const OptionalGenerator& generator) const {
  TARRY_CALL("exponential_");
  check_positive("the rate", rate);
  check_real(dtype());
  const PlacedLike scope(array_of(*this));
  // In f32 one draw in 2^24 would be zero, and programs take the logarithm of these.
  return copy_((-rand(sizes(), generator, beside(*this, kFloat64))).log1p() / -rate);
}

Tensor& Tensor::cauchy_(double median, double sigma, const OptionalGenerator& generator) const {
  TARRY_CALL("cauchy_");
  check_positive("sigma", sigma);
  const Tensor angles = (wide_draw(ir::ops::uniform, *this, generator) - 0.5) * std::numbers::pi;
  return copy_(angles.tan() * sigma + median);
}

Tensor& Tensor::geometric_(double p, const OptionalGenerator& generator) const {
  TARRY_CALL("geometric_");
  if (!(p > 0 && p < 1)) fail(call_name(), "p must be in (0, 1), but is {}", p);
  return copy_(new_empty(sizes(), kFloat64).exponential_(-std::log1p(-p), generator).floor() + 1);
}

Tensor& Tensor::random_(const OptionalGenerator& generator) const {
  TARRY_CALL("random_");
  return random_(0, std::nullopt, generator);
}

Tensor& Tensor::random_(int64_t to, const OptionalGenerator& generator) const {
  TARRY_CALL("random_");
  return random_(0, to, generator);
}

Tensor& Tensor::random_(int64_t from, std::optional<int64_t> to,
                        const OptionalGenerator& generator) const {
  TARRY_CALL("random_");
  const PlacedLike scope(array_of(*this));
  if (to) return copy_(randint(from, *to, sizes(), generator, options()));
  const int64_t last = last_whole_number(dtype());
  if (from > last) fail(call_name(), "from, {}, must be at most {}", from, last);
  return copy_(draw_integers(from, last, sizes(), generator, options()));
}

}  // namespace tarry
