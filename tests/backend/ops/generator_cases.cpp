#include <cmath>
#include <numbers>

#include "backend/cpu/kernels/philox.h"
#include "tests/backend/ops/harness/op_case.h"

namespace tarry::backend {
namespace {

void iota(Call& call) {
  Values& result = call.results[0];
  const ScalarType exact = isFloatingType(result.dtype) ? kFloat64 : kInt64;
  const Number start = rounded(call.operands[0].data[0], exact);
  const Number step = rounded(call.operands[1].data[0], exact);
  for (int64_t i = 0; i < result.numel(); ++i) result.data[i] = start + i * step;
}

// The two fractions behind random element i.
std::pair<Number, Number> fractions(const Call& call, int64_t i) {
  const auto seed = static_cast<int64_t>(call.operands[0].data[0]);
  const Numbers& first = call.operands[0].data;
  const Numbers& second = call.operands[1].data;
  const uint64_t counter =
      static_cast<int64_t>(first.size() == 2 ? first[1] + second[i] : second[0] + i);
  const auto words = cpu::philox({uint32_t(counter), uint32_t(counter >> 32), 0, 0}, seed);
  const Number steps = call.results[0].dtype == kFloat64 ? 0x1p53L : 0x1p24L;
  const auto fraction = [&](uint32_t high, uint32_t low) {
    return std::floor((high * 0x1p-32L + low * 0x1p-64L) * steps) / steps;
  };
  return {fraction(words.w0, words.w1), fraction(words.w2, words.w3)};
}

void uniform(Call& call) {
  Values& result = call.results[0];
  for (int64_t i = 0; i < result.numel(); ++i) {
    Number& value = result.data[i] = fractions(call, i).first;
    while (rounded(value, result.dtype) >= 1) value -= 0x1p-13L;
  }
}

void normal(Call& call) {
  for (int64_t i = 0; i < call.results[0].numel(); ++i) {
    const auto [u, v] = fractions(call, i);
    call.results[0].data[i] =
        std::sqrt(-2 * std::log(1 - u)) * std::cos(2 * std::numbers::pi_v<Number> * v);
  }
}

}  // namespace

void add_generator_cases(std::vector<OpCase>& cases) {
  for (const DimVector& shape : {DimVector{0}, {}, {3, 23}, {20'001}}) {
    cases.push_back({&ops::iota, {scalar(-7), scalar(3)}, {}, iota, shape});
    cases.push_back({&ops::iota, {scalar(2.5), scalar(-1.25)}, {}, iota, shape});
    // The counter carries into its second word, and the seed uses both of its own.
    const std::vector<Argument> stream = {scalar(-0x123456789AB), scalar(0xFFFFFFF0)};
    cases.push_back({&ops::uniform, stream, {}, uniform, shape});
    cases.push_back({&ops::normal, stream, {}, normal, shape, {}, 8});
    const std::vector<Argument> placed = {indices({2}, 1LL << 33, 1LL << 40),
                                          indices(shape, 0, 1LL << 34)};
    cases.push_back({&ops::uniform, placed, {}, uniform, shape});
    cases.push_back({&ops::normal, placed, {}, normal, shape, {}, 8});
  }
  // Beyond the integers that f64 can tell apart.
  cases.push_back(
      {&ops::iota, {scalar((int64_t{1} << 60) + 1), scalar(1)}, {}, iota, DimVector{5}, kInt64});
}

}  // namespace tarry::backend
