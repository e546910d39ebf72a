// The windows of signal processing.
#include <tarry/factories.h>
#include <tarry/pointwise.h>

#include <numbers>

#include "core/ops/compose.h"
#include "core/tensor/default_device.h"

namespace tarry {

using namespace core;

namespace {

// `shape` gives the values at phases that go from 0 to 1.
Tensor window(int64_t length, bool periodic, TensorOptions options,
              const std::function<Tensor(const Tensor&)>& shape) {
  check_new(length, options);
  check_real(options.dtype());
  if (length <= 1) return ones(length, options);
  const Tensor steps = arange(length, TensorOptions(kFloat64).device(options.device()));
  return finish_new(shape(steps / (periodic ? length : length - 1)).to(options.dtype()), options);
}

Tensor wave(const Tensor& phase, int cycles) {
  return cos(phase * (2 * std::numbers::pi * cycles));
}

}  // namespace

Tensor hamming_window(int64_t length, bool periodic, double alpha, double beta,
                      TensorOptions options) {
  TARRY_FACTORY("hamming_window", options);
  return window(length, periodic, options,
                [&](const Tensor& phase) { return alpha - beta * wave(phase, 1); });
}

Tensor hamming_window(int64_t length, bool periodic, double alpha, TensorOptions options) {
  TARRY_FACTORY("hamming_window", options);
  return hamming_window(length, periodic, alpha, 0.46, options);
}

Tensor hamming_window(int64_t length, bool periodic, TensorOptions options) {
  TARRY_FACTORY("hamming_window", options);
  return hamming_window(length, periodic, 0.54, options);
}

Tensor hann_window(int64_t length, bool periodic, TensorOptions options) {
  TARRY_FACTORY("hann_window", options);
  return hamming_window(length, periodic, 0.5, 0.5, options);
}

Tensor blackman_window(int64_t length, bool periodic, TensorOptions options) {
  TARRY_FACTORY("blackman_window", options);
  return window(length, periodic, options, [](const Tensor& phase) {
    return 0.42 - 0.5 * wave(phase, 1) + 0.08 * wave(phase, 2);
  });
}

Tensor bartlett_window(int64_t length, bool periodic, TensorOptions options) {
  TARRY_FACTORY("bartlett_window", options);
  return window(length, periodic, options,
                [](const Tensor& phase) { return 1 - abs(2 * phase - 1); });
}

#define PERIODIC_BY_DEFAULT(name)                      \
  Tensor name(int64_t length, TensorOptions options) { \
    TARRY_FACTORY(#name, options);                     \
    return name(length, true, options);                \
  }

PERIODIC_BY_DEFAULT(hamming_window)
PERIODIC_BY_DEFAULT(hann_window)
PERIODIC_BY_DEFAULT(blackman_window)
PERIODIC_BY_DEFAULT(bartlett_window)

}  // namespace tarry
