// The gradient of every primitive. `copy` needs none, as it only ever fills, and nor do the
// *_backward kernels: see fused_rules.h.
#include <tarry/factories.h>
#include <tarry/pointwise.h>

#include <cmath>
#include <numbers>

#include "core/autograd/fused_rules.h"
#include "core/ops/formulas.h"
#include "core/ops/smooth.h"

namespace tarry::core {
namespace {

namespace ops = ir::ops;
using namespace formula;

Tensor unchanged(Context& c) { return c.grad(); }
Tensor negated(Context& c) { return -c.grad(); }
Tensor zero(Context& c) { return zeros_like(c.grad()); }

// ---- Pointwise

// A zero exponent gives a constant, even where a^(b - 1) is infinite.
Tensor pow_base(Context& c) {
  const Operand b = c.operand(1);
  if (b.is_tensor()) return where(c.b() == 0, 0, c.grad() * c.b() * c.a().pow(c.b() - 1));
  const double exponent = b.scalar().toDouble();
  return c.grad() * (c.a().pow(exponent == 0 ? 0 : exponent - 1) * exponent);
}

Tensor pow_exponent(Context& c) {
  const Operand a = c.operand(0);
  const Tensor slope =
      a.is_tensor() ? c.result() * c.a().log() : c.result() * std::log(a.scalar().toDouble());
  const Tensor is_flat =
      a.is_tensor() ? (c.a() == 0) & (c.b() >= 0) : (c.b() >= 0) & (a.scalar().toDouble() == 0);
  return c.grad() * where(is_flat, 0, slope);
}

Tensor erf_operand(Context& c) {
  return c.grad() * (-c.a().square()).exp() * (2 * std::numbers::inv_sqrtpi);
}

// The gradient times one side of atan2's angle, over the squared radius. At the origin it is zero.
template <size_t kSide>
Tensor across_radius(Context& c) {
  const auto [y, x] = as_tensors(ir::wide(c.grad().dtype()), c.operand(0), c.operand(1));
  const Tensor squared = y.square() + x.square();
  const Tensor slope = (kSide == 0 ? y : x) / where(squared == 0, kInfinity, squared);
  return (c.grad() * slope).to(c.grad().dtype());
}

// For maximum and minimum: nothing where the operand loses, and half where it ties.
template <size_t kSmaller, size_t kLarger>
Tensor unless_less(Context& c) {
  const Tensor share = where(eq(c.operand(0), c.operand(1)), c.grad() / 2, c.grad());
  return where(lt(c.operand(kSmaller), c.operand(kLarger)), 0, share);
}

// ---- Reductions

// Puts the reduced dimensions back, so that `reduced` broadcasts against the operand.
Tensor unreduced(Context& c, const Tensor& reduced) {
  return reduced.view(with_ones_at(c.sizes(0), c.attrs()));
}

// The product of the other elements. Zeros are kept apart, so that nothing is divided by one.
Tensor prod_operand(Context& c) {
  const Tensor x = widened(c.a());
  const Tensor is_zero = x == 0;
  const Tensor nonzero = where(is_zero, 1, x);
  const Tensor zero_part = where(is_zero, x, 0);
  const Tensor other_zeros = is_zero.sum(c.attrs(), true) - is_zero.to(kInt64);
  const Tensor of_nonzero = unreduced(c, dispatch(ops::prod, {nonzero}, c.attrs())) / nonzero;
  const Tensor lone_zero = where(other_zeros == 1, zero_part.sum(c.attrs(), true) - zero_part, 0);
  const Tensor others = of_nonzero * where(other_zeros == 0, 1, lone_zero);
  return (unreduced(c, c.grad()) * others).to(c.dtype(0));
}

Tensor extremum_operand(Context& c) {
  const Tensor is_extreme = (c.a() == unreduced(c, c.result())) | c.a().isnan();
  return where(is_extreme, unreduced(c, c.grad()) / is_extreme.sum(c.attrs(), true), 0);
}

Tensor cumsum_operand(Context& c) {
  const int64_t dim = c.attrs()[0];
  const Tensor backwards = arange(c.grad().size(dim) - 1, -1, -1, c.grad().device());
  return c.grad().index_select(dim, backwards).cumsum(dim).index_select(dim, backwards);
}

// ---- Indexing

Tensor take_operand(Context& c) {
  const Tensor blank = c.grad().new_zeros(c.sizes(0), c.dtype(0));
  return dispatch(ops::put_add, {blank, c.b(), c.grad()}, c.attrs());
}

Tensor put_base(Context& c) { return c.grad().scatter(c.attrs()[0], c.b(), 0); }
Tensor put_source(Context& c) { return dispatch(ops::take, {c.grad(), c.b()}, c.attrs()); }

// ---- Products

// An operand that is a transposed view gets a transposed gradient, so that the gradient of what it
// views, typically a weight, comes out dense.
Tensor product_laid_out_as(IntArrayRef strides, const Tensor& left, const Tensor& right) {
  const bool is_transposed = strides[strides.size() - 2] == 1 && strides.back() > 1;
  if (is_transposed) return dispatch(ops::matmul, {right.mT(), left.mT()}).mT();
  return dispatch(ops::matmul, {left, right});
}

Tensor matmul_left(Context& c) { return product_laid_out_as(c.strides(0), c.grad(), c.b().mT()); }
Tensor matmul_right(Context& c) { return product_laid_out_as(c.strides(1), c.a().mT(), c.grad()); }

// One of the three convolutions, as the gradient of an operand of another.
Tensor convolved(Context& c, size_t operand, const ir::OpDef& op, Operands operands) {
  return dispatch(op, operands, c.attrs(), ir::Type{c.dtype(operand), DimVector(c.sizes(operand))});
}

// ---- Layers

Tensor softmax_operand(Context& c) {
  const Tensor g = widened(c.grad());
  const Tensor y = widened(c.result());
  return (y * (g - (g * y).sum(-1, true))).to(c.dtype(0));
}

Tensor log_softmax_operand(Context& c) {
  const Tensor g = widened(c.grad());
  return (g - widened(c.result()).exp() * g.sum(-1, true)).to(c.dtype(0));
}

template <std::vector<Tensor> (*kGradients)(Context&)>
constexpr Gradient jointly(int reads) {
  return {{reads, [](Context& c) { return c.joint(kGradients, 0); }},
          {reads, [](Context& c) { return c.joint(kGradients, 1); }},
          {reads, [](Context& c) { return c.joint(kGradients, 2); }}};
}

// clang-format off
#define FORMULA(...) [](Context& c) -> Tensor { return __VA_ARGS__; }

constexpr Differentiable kPrimitives[] = {
    {&ops::add,     {{kNothing, unchanged}, {kNothing, unchanged}}},
    {&ops::sub,     {{kNothing, unchanged}, {kNothing, negated}}},
    {&ops::mul,     {{kB, FORMULA(mul(c.grad(), c.operand(1)))},
                     {kA, FORMULA(mul(c.grad(), c.operand(0)))}}},
    {&ops::div,     {{kB, FORMULA(div(c.grad(), c.operand(1)))},
                     {kA | kB, FORMULA(-c.grad() * (div(c.operand(0), c.b()) / c.b()))}}},
    {&ops::fmod,    {{kNothing, unchanged},
                     {kA | kB, FORMULA(-c.grad() * div(c.operand(0), c.b()).trunc())}}},
    {&ops::pow,     {{kA | kB, pow_base}, {kA | kB | kResult, pow_exponent}}},
    {&ops::atan2,   {{kA | kB, across_radius<1>}, {kA | kB, FORMULA(-across_radius<0>(c))}}},
    {&ops::maximum, {{kA | kB, unless_less<0, 1>}, {kA | kB, unless_less<1, 0>}}},
    {&ops::minimum, {{kA | kB, unless_less<1, 0>}, {kA | kB, unless_less<0, 1>}}},
    {&ops::where,   {{}, {kA, FORMULA(where(c.a(), c.grad(), 0))},
                         {kA, FORMULA(where(c.a(), 0, c.grad()))}}},

    {&ops::cast,    {{kNothing, FORMULA(c.grad().to(c.dtype(0)))}}},
    {&ops::neg,     {{kNothing, negated}}},
    {&ops::abs,     {{kA, FORMULA(c.grad() * c.a().sign())}}},
    {&ops::floor,   {{kNothing, zero}}},
    {&ops::ceil,    {{kNothing, zero}}},
    {&ops::round,   {{kNothing, zero}}},
    {&ops::trunc,   {{kNothing, zero}}},
    {&ops::sqrt,    {{kResult, FORMULA(c.grad() / (2 * c.result()))}}},
    {&ops::exp,     {{kResult, FORMULA(c.grad() * c.result())}}},
    {&ops::expm1,   {{kResult, FORMULA(c.grad() * (c.result() + 1))}}},
    {&ops::log,     {{kA, FORMULA(c.grad() / c.a())}}},
    {&ops::log1p,   {{kA, FORMULA(c.grad() / (c.a() + 1))}}},
    {&ops::sin,     {{kA, FORMULA(c.grad() * c.a().cos())}}},
    {&ops::cos,     {{kA, FORMULA(c.grad() * -c.a().sin())}}},
    {&ops::tanh,    {{kResult, FORMULA((c.grad() * (1 - widened(c.result()).square())).to(c.dtype(0)))}}},
    {&ops::erf,     {{kA, erf_operand}}},
    {&ops::erfc,    {{kA, FORMULA(-erf_operand(c))}}},

    {&ops::sum,     {{kNothing, FORMULA(unreduced(c, c.grad()).expand(c.sizes(0)))}}},
    {&ops::prod,    {{kA, prod_operand}}},
    {&ops::max,     {{kA | kResult, extremum_operand}}},
    {&ops::min,     {{kA | kResult, extremum_operand}}},
    {&ops::cumsum,  {{kNothing, cumsum_operand}}},

    {&ops::take,    {{kB, take_operand}}},
    {&ops::put,     {{kB, put_base}, {}, {kB, put_source}}},
    {&ops::put_add, {{kNothing, unchanged}, {}, {kB, put_source}}},
    {&ops::matmul,  {{kB, matmul_left}, {kA, matmul_right}, {kNothing, unchanged}}},

    {&ops::convolution,        {{kB, FORMULA(convolved(c, 0, ops::convolution_input, {c.grad(), c.b()}))},
                                {kA, FORMULA(convolved(c, 1, ops::convolution_weight, {c.a(), c.grad()}))}}},
    {&ops::convolution_input,  {{kB, FORMULA(convolved(c, 0, ops::convolution, {c.grad(), c.b()}))},
                                {kA, FORMULA(convolved(c, 1, ops::convolution_weight, {c.grad(), c.a()}))}}},
    {&ops::convolution_weight, {{kB, FORMULA(convolved(c, 0, ops::convolution_input, {c.b(), c.grad()}))},
                                {kA, FORMULA(convolved(c, 1, ops::convolution, {c.a(), c.grad()}))}}},

    {&ops::softmax,       {{kResult, softmax_operand}}},
    {&ops::log_softmax,   {{kResult, log_softmax_operand}}},
    {&ops::attention,     jointly<attention_gradients>(kA | kB | kC | kResult | kStatistics)},
    {&ops::layer_norm,    jointly<layer_norm_gradients>(kA | kB | kStatistics)},
    {&ops::cross_entropy, {{kA | kB | kStatistics, cross_entropy_logits}}},
};

#undef FORMULA
// clang-format on

}  // namespace

constexpr Gradient kZeroGradient = {{kNothing, zero}, {kNothing, zero}};

ArrayRef<Differentiable> differentiable_primitives() { return kPrimitives; }

const Gradient& gradient_of(const ir::OpDef& op) {
  static constexpr Gradient kNone;
  for (const Differentiable& primitive : kPrimitives) {
    if (primitive.op == &op) return primitive.gradient;
  }
  return kNone;
}

}  // namespace tarry::core
