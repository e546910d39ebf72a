#include <cmath>
#include <limits>

#include "tests/backend/ops/harness/op_case.h"

namespace tarry::backend {
namespace {

__extension__ using Integer = __int128;  // Wide enough that nothing below overflows.

struct Row {
  const ir::OpDef& op;
  double tolerance;
  double (*on_reals)(double a, double b);
  Integer (*on_integers)(Integer a, Integer b) = nullptr;
};

Integer power(Integer base, Integer exponent) {
  if (exponent < 0) return base == 1 || base == -1 ? power(base, -exponent % 2) : 0;
  if (exponent == 0) return 1;
  const auto root = static_cast<uint64_t>(power(base, exponent / 2));
  return static_cast<int64_t>(root * root * static_cast<uint64_t>(exponent % 2 == 1 ? base : 1));
}

#define REAL(expression) [](double a, [[maybe_unused]] double b) -> double { return expression; }
#define INTEGER(expression) \
  [](Integer a, [[maybe_unused]] Integer b) -> Integer { return expression; }
#define BOTH(expression) REAL(expression), INTEGER(expression)

// CUDA's bounds count from the correctly rounded result, which the host's own f64 functions can
// miss by 2 ulp. So the rows with a tolerance compute in a Number.
const Row kRows[] = {
    {ops::copy, 0, BOTH(a)},
    {ops::neg, 0, BOTH(-a)},
    {ops::abs, 0, REAL(std::abs(a)), INTEGER(a < 0 ? -a : a)},
    {ops::floor, 0, REAL(std::floor(a))},
    {ops::ceil, 0, REAL(std::ceil(a))},
    {ops::round, 0, REAL(std::nearbyint(a))},
    {ops::trunc, 0, REAL(std::trunc(a))},
    {ops::sqrt, 0, REAL(std::sqrt(a))},
    {ops::exp, 2, REAL(std::exp(Number{a}))},
    {ops::expm1, 2, REAL(std::expm1(Number{a}))},
    {ops::log, 2, REAL(std::log(Number{a}))},
    {ops::log1p, 2, REAL(std::log1p(Number{a}))},
    {ops::sin, 2, REAL(std::sin(Number{a}))},
    {ops::cos, 2, REAL(std::cos(Number{a}))},
    {ops::tanh, 2, REAL(std::tanh(Number{a}))},
    {ops::erf, 2, REAL(std::erf(Number{a}))},
    {ops::erfc, 2, REAL(std::erfc(Number{a}))},
    {ops::add, 0, BOTH(a + b)},
    {ops::sub, 0, BOTH(a - b)},
    {ops::mul, 0, BOTH((a) * (b))},
    {ops::div, 0, REAL(a / b), INTEGER(b == 0 ? 0 : a / b)},
    {ops::fmod, 0, REAL(std::fmod(a, b)), INTEGER(b == 0 ? 0 : a % b)},
    {ops::pow, 2, REAL(std::pow(Number{a}, b)), power},
    {ops::atan2, 2, REAL(std::atan2(Number{a}, Number{b}))},
    {ops::maximum, 0, REAL(std::isnan(a) || a > b ? a : b), INTEGER(std::max(a, b))},
    {ops::minimum, 0, REAL(std::isnan(a) || a < b ? a : b), INTEGER(std::min(a, b))},
    {ops::eq, 0, BOTH(a == b)},
    {ops::ne, 0, BOTH(a != b)},
    {ops::lt, 0, BOTH(a < b)},
    {ops::le, 0, BOTH(a <= b)},
    {ops::bit_and, 0, nullptr, INTEGER((a) & (b))},
    {ops::bit_or, 0, nullptr, INTEGER(a | b)},
    {ops::bit_xor, 0, nullptr, INTEGER(a ^ b)},
};

// Element i of a tensor, or a scalar as an op on `dtype` sees it.
Number element(const Values& operand, int64_t i, ScalarType dtype) {
  return rounded(operand.data[i % operand.numel()], ir::wide(dtype));
}

void apply(const Row& row, size_t tensor_operand, Call& call) {
  Values& result = call.results[0];
  const ScalarType dtype =
      tensor_operand < call.operands.size() ? call.operands[tensor_operand].dtype : result.dtype;
  for (int64_t i = 0; i < result.numel(); ++i) {
    const Number a = element(call.operands.front(), i, dtype);
    const Number b = element(call.operands.back(), i, dtype);
    if (isFloatingType(dtype)) {
      result.data[i] = row.on_reals(static_cast<double>(a), static_cast<double>(b));
    } else {
      result.data[i] = static_cast<int64_t>(row.on_integers(int64_t(a), int64_t(b)));
    }
  }
}

constexpr int64_t kSpecialCount = 30;

Numbers special_values(ScalarType dtype) {
  constexpr Number kInfinity = std::numeric_limits<Number>::infinity();
  if (!isFloatingType(dtype)) {
    return {0,          1,           -1,      2,           -2,          3,     -3,     7,
            -7,         31,          64,      127,         128,         255,   256,    -256,
            65535,      0x1p24L + 1, 100,     -100,        1e9L,        -1e9L, 0x1p31, -0x1p31,
            0x1p31 - 1, 0x1p32L,     -0x1p63, 0x1p63L - 1, 0x1p53L + 1, 5};
  }
  return {0.0,    -0.0,      1,          -1,           0.5,        -0.5,   1.5,   -2.5,
          3,      -3,        1e-7,       -0.3,         88.7,       -100,   709.7, -740,
          65504,  1e5 + 0.5, 8388609,    3e9,          -1e19,      3.3e38, 1e-40, 1e308,
          1e-310, kInfinity, -kInfinity, std::nan(""), 0.49999997, 3.9};
}

// Together with `columns`, every pair of special values.
Argument special_rows() {
  return {.sizes = {kSpecialCount, kSpecialCount}, .elements = special_values};
}
Argument special_columns() {
  return {.sizes = {kSpecialCount, kSpecialCount}, .elements = [](ScalarType dtype) {
            Numbers repeated;
            for (const Number value : special_values(dtype)) {
              repeated.insert(repeated.end(), kSpecialCount, value);
            }
            return repeated;
          }};
}

// No elements, no dimensions, less than a block, and several tiles with a partial block.
const DimVector kShapes[] = {{2, 0, 3}, {}, {3, 2, 5}, {2, 611}};

void add_row(const Row& row, std::vector<OpCase>& cases) {
  const auto add = [&](std::vector<Argument> arguments) -> OpCase& {
    const size_t tensor_operand = arguments[0].kind == Argument::kScalar ? 1 : 0;
    return cases.emplace_back(OpCase{
        .op = &row.op,
        .arguments = std::move(arguments),
        .reference = [&row, tensor_operand](Call& call) { apply(row, tensor_operand, call); },
        .tolerance = row.tolerance,
        // CUDA documents 4 ulp for powf, and no more than 2 for any other function here.
        .gpu_f32_tolerance = &row.op == &ops::pow ? 4 : row.tolerance,
        .sample = &row.op == &ops::copy ? Sample::kAll : Sample::kOneDtype});
  };
  const int arity = row.op.pointwise.arity;
  for (const DimVector& shape : kShapes) add(std::vector<Argument>(arity, tensor(shape)));
  if (arity == 1) {
    add({special_rows()}).sample = Sample::kDenseDtypes;
    add({scalar(2.7)}).declared_shape = {3, 25};
    if (row.tolerance > 0) add({tensor({4000}, -110, 95)});
  } else {
    add({special_rows(), special_columns()}).sample = Sample::kDenseDtypes;
    add({tensor({70}), scalar(1.7)});
    add({scalar(-3), tensor({70})});
  }
}

void where(Call& call) {
  Values& result = call.results[0];
  for (int64_t i = 0; i < result.numel(); ++i) {
    result.data[i] = element(call.operands[call.operands[0].data[i] != 0 ? 1 : 2], i, result.dtype);
  }
}

// Reals become integers by way of i64, whose lowest value stands for all that do not fit.
void cast(Call& call) {
  Values& result = call.results[0];
  for (int64_t i = 0; i < result.numel(); ++i) {
    const Number value = call.operands[0].data[i];
    const bool fits = value >= -0x1p63L && value < 0x1p63L;
    result.data[i] =
        rounded(fits || !isIntegralType(result.dtype, false) ? value : -0x1p63L, result.dtype);
  }
}

}  // namespace

void add_pointwise_cases(std::vector<OpCase>& cases) {
  for (const Row& row : kRows) add_row(row, cases);

  const auto add = [&](OpCase op_case, Sample sample) {
    op_case.sample = sample;
    cases.push_back(std::move(op_case));
  };
  for (const DimVector& shape : kShapes) {
    const Argument condition = {.sizes = shape, .dtype = kBool};
    add({&ops::where, {condition, tensor(shape), tensor(shape)}, {}, where},
        shape.empty() ? Sample::kOneDtype : Sample::kDenseDtypes);
    add({&ops::where, {condition, scalar(0.1), tensor(shape)}, {}, where}, Sample::kOneDtype);
    add({&ops::where, {condition, scalar(1), scalar(0)}, {}, where, shape}, Sample::kOneDtype);
  }
  for (const ScalarType to : kAllScalarTypes) {
    for (const Argument& x : {tensor({3, 50}, -300, 300), special_rows()}) {
      add({&ops::cast, {x}, {}, cast, x.sizes, to}, Sample::kDenseDtypes);
    }
  }
}

}  // namespace tarry::backend
