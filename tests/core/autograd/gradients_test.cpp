// Every gradient, and its own gradient, against central differences in f64.
// To add a case, add a row: a name, the shapes of the inputs, and the function.
#include "tests/core/ops/expect.h"

#include <set>

#include "core/autograd/gradient.h"
#include "ir/window.h"

namespace tarry::test {
namespace {

using Inputs = std::vector<Tensor>;

struct Case {
  const char* name;
  std::vector<List> shapes;
  Tensor (*function)(const Inputs& x);
};

Tensor positive(const Tensor& x) { return x * x + 0.5; }
Tensor indices() { return tensor({{2, 0, 2}, {1, 1, 0}}); }
Tensor distinct_indices() { return tensor({{2, 0}, {1, 2}}); }

Tensor written_through_views(const Inputs& x) {
  const Tensor base = x[0].sin();
  const Tensor stale = base.t().narrow(0, 1, 2);
  const Tensor repeated = base[0].expand({2, 2, 3});
  base.select(1, 1).mul_(x[1]);
  base[1].slice(0, 0, 3, 2).copy_(x[1].exp());
  base.view({6}).tanh_();
  return stale.sum(0) * x[1] + repeated.square().sum({0, 2});
}

Tensor written_into_a_constant(const Inputs& x) {
  const Tensor base = ones({3, 2}, kFloat64).t().clone();
  const Tensor column = base.select(1, 2);
  base[0] = x[0];
  base[1].addcmul_(x[0], x[0]);
  base[0][0] = 4;
  return base.sum(1) * column;
}

Tensor changed_in_place(const Inputs& x) {
  Tensor y = x[0].clone();
  y.mul_(x[1]).sin_().add_(x[1], 2).lerp_(x[0], 0.7).masked_fill_(x[1] < 0, 1);
  y /= positive(x[1]);
  return y.relu_();
}

Tensor from_pieces(const Inputs& x) {
  const std::vector<Tensor> chunks = x[0].chunk(3, 1);
  return chunks[0].prod(1) * chunks[2].unbind(1)[0];
}

// No public op is this primitive alone.
Tensor weight_gradient(const Inputs& x) {
  return core::dispatch(ir::ops::convolution_weight, {x[0], x[1]}, ir::Convolution().attrs(),
                        ir::Type{kFloat64, {2, 1, 2, 2}});
}

// clang-format off
#define F(...) [](const Inputs& x) -> Tensor { return __VA_ARGS__; }

const std::vector<Case>& cases() {
  const List m = {2, 3};
  static const std::vector<Case> table = {
      {"add", {m, {3}}, F(x[0] + x[1] + 1)},
      {"sub", {{2, 1}, {3}}, F(1 - x[0].sub(x[1], 3))},
      {"mul", {m, {}}, F(x[0] * x[1] * 2)},
      {"div", {m, m}, F(x[0] / positive(x[1]) + 2 / positive(x[0]) / 3)},
      {"floor_divide", {m, m}, F(div(x[0], positive(x[1]), "floor") * x[0])},
      {"fmod", {m, m}, F((x[0] * 5).fmod(positive(x[1])))},
      {"remainder", {m, m}, F((x[0] * 5) % positive(x[1]) + x[0] % -0.3)},
      {"pow", {m, m}, F(positive(x[0]).pow(x[1]) + pow(2, x[1]))},
      {"pow_by_number", {m}, F(x[0].pow(0) + x[0].pow(3) + x[0].pow(4) + positive(x[0]).pow(-0.5))},
      {"maximum", {m, {3}}, F(maximum(x[0], x[1]))},
      {"minimum", {m, {3}}, F(minimum(x[0], x[1]))},
      {"clamp", {m, {3}, m}, F(x[0].clamp(x[1], x[2] + 1) + x[0].clamp(-0.5, 0.5))},
      {"where", {m, {3}}, F(where(x[0] > 0, x[0], x[1]))},
      {"tril", {{2, 3, 3}}, F(x[0].tril(-1) + 2 * x[0].triu(1))},
      {"lerp", {m, m, m}, F(x[0].lerp(x[1], x[2]) + x[0].lerp(x[1], 0.8))},
      {"addcmul", {m, m, m}, F(x[0].addcmul(x[1], x[2], 3).addcdiv(x[1], positive(x[2]), 2))},
      {"neg", {m}, F(-x[0])},
      {"abs", {m}, F(x[0].abs() + x[0].sign())},
      {"rounding", {m}, F(x[0] * (x[0].floor() + x[0].ceil() + x[0].round() + x[0].trunc()))},
      {"sqrt", {m}, F(positive(x[0]).sqrt())},
      {"exp", {m}, F(x[0].exp())},
      {"expm1", {m}, F(x[0].expm1())},
      {"log", {m}, F(positive(x[0]).log())},
      {"log1p", {m}, F(positive(x[0]).log1p())},
      {"sin", {m}, F(x[0].sin())},
      {"cos", {m}, F(x[0].cos())},
      {"tanh", {m}, F(x[0].tanh())},
      {"erf", {m}, F(x[0].erf())},
      {"erfc", {m}, F(x[0].erfc())},
      {"atan2", {m, {3}}, F(x[0].atan2(x[1]) + x[0].atan2(2) + atan2(2, x[0]))},
      {"sigmoid", {m}, F(x[0].sigmoid())},
      {"relu", {m}, F(x[0].relu())},
      {"silu", {m}, F(silu(x[0]))},
      {"gelu", {m}, F(gelu(x[0]))},
      {"gelu_tanh", {m}, F(gelu(x[0], "tanh"))},
      {"transposed_operands", {m, {2}}, F(x[0].t().exp() * x[1])},

      {"sum", {{2, 3, 2}}, F(x[0].sum({0, 2}) + x[0].mean(1, true).sum())},
      {"prod", {m}, F(x[0].prod(1) + x[0].prod())},
      {"amax", {m}, F(x[0].amax(0) + x[0].min())},
      {"max_along", {m}, F(std::get<0>(x[0].max(1)))},
      {"cumsum", {m}, F(x[0].cumsum(1))},
      {"var", {m}, F(x[0].var(1) + x[0].std(false))},
      {"norm", {m}, F(x[0].norm(2, {1}) + x[0].norm(1) + x[0].norm(3) + x[0].norm(INFINITY))},

      {"reshape", {m}, F(x[0].t().reshape({2, 1, 3}).squeeze(1).flatten().unflatten(0, {3, 2}))},
      {"permute", {{2, 3, 4}}, F(x[0].permute({1, 2, 0}).contiguous().transpose(0, 1).clone())},
      {"expand", {{2, 1}}, F(x[0].expand({3, 2, 4}).unsqueeze(1))},
      {"slice", {{2, 5}}, F(x[0].slice(1, 1, 5, 2) * x[0][1].narrow(0, 3, 2))},
      {"pieces", {{2, 5}}, from_pieces},
      {"cat", {m, {2, 1}}, F(stack({cat({x[0], x[1]}, 1), cat({x[1], x[0].sin()}, -1)}, 1))},
      {"repeat", {m}, F(x[0].repeat({2, 1, 2}))},
      {"in_place", {m, m}, changed_in_place},
      {"written_through_views", {m, {2}}, written_through_views},
      {"written_into_a_constant", {{3}}, written_into_a_constant},

      {"gather", {{3, 3}}, F(x[0].gather(1, indices()))},
      {"embedding", {{3, 2}}, F(embedding(x[0], indices()))},
      {"scatter", {{3, 3}, {2, 2}}, F(x[0].scatter(1, distinct_indices(), x[1]))},
      {"scatter_add", {m, m}, F(x[0].scatter_add(1, indices(), x[1]))},

      {"mm", {m, {3, 4}}, F(x[0].mm(x[1]))},
      {"mm_transposed", {{3, 2}, {4, 3}}, F(x[0].t().mm(x[1].t()))},
      {"matmul_batches", {{2, 1, 2, 3}, {3, 3, 2}}, F(x[0].matmul(x[1]))},
      {"matmul_vectors", {{3}, {2, 3, 2}, {2}}, F(x[0].matmul(x[1]).matmul(x[2]))},
      {"addmm", {{2}, m, {3, 2}}, F(addmm(x[0], x[1], x[2]) * addmm(x[0], x[1], x[2], 2, 3))},
      {"linear", {{2, 2, 3}, {4, 3}, {4}}, F(linear(x[0], x[1], x[2]))},

      {"conv2d", {{2, 2, 3, 4}, {2, 1, 2, 3}}, F(conv2d(x[0], x[1], {}, {1, 2}, 1, {2, 1}, 2))},
      {"conv_transpose1d", {{2, 2, 3}, {2, 1, 3}}, F(conv_transpose1d(x[0], x[1], {}, 2, 1, 1))},
      {"convolution_weight", {{2, 1, 3, 3}, {2, 2, 2, 2}}, weight_gradient},
      {"max_pool2d", {{2, 3, 4}}, F(max_pool2d(x[0], 2, 1))},
      {"softmax", {m}, F(x[0].softmax(1) + x[0].softmax(0))},
      {"log_softmax", {m}, F(x[0].log_softmax(1))},
      {"dropout", {m}, F(manual_seed(1), dropout(x[0], 0.5, true))},
      {"layer_norm", {{2, 2, 3}, m, m}, F(layer_norm(x[0], {2, 3}, x[1], x[2]))},
      {"attention", {{2, 2, 3, 2}, {2, 1, 4, 2}, {2, 2, 4, 3}},
       F(scaled_dot_product_attention(x[0], x[1], x[2]))},
      {"causal_attention", {{3, 2}, {3, 2}, {3, 2}},
       F(scaled_dot_product_attention(x[0], x[1], x[2], {}, 0, true))},
      {"masked_attention", {m, m, m, {2, 2}}, F(scaled_dot_product_attention(x[0], x[1], x[2], x[3]))},
      {"mse_loss", {m, m}, F(mse_loss(x[0], x[1]))},
      {"cross_entropy", {{3, 4}}, F(cross_entropy_loss(x[0], tensor({3, -100, 0})))},
      {"smoothed_cross_entropy", {{2, 3, 3}},
       F(cross_entropy_loss(x[0], indices(), tensor({1, 2, 3}, kFloat64), Reduction::Mean, 1, 0.1))},
      {"soft_cross_entropy", {m, m}, F(cross_entropy_loss(x[0], x[1].softmax(1)))},
  };
  return table;
}

#undef F
// clang-format on

// Irregular values in [-1.5, 1.5], so that no case sits on a kink or a tie. They have the same bits
// on every device.
Tensor wave(IntArrayRef sizes, double phase) {
  const Tensor i = arange(ir::numel(sizes), dtype(kFloat64).device(kCPU));
  return ((i * i * 0.37 + i * 1.3 + phase).sin() * 1.5)
      .view(sizes)
      .clone()
      .to(get_default_device());
}

Inputs inputs_for(const Case& test_case) {
  Inputs inputs;
  for (const List& shape : test_case.shapes) {
    inputs.push_back(wave(shape, 0.4 + 1.9 * static_cast<double>(inputs.size())).requires_grad_());
  }
  return inputs;
}

using Loss = std::function<Tensor(const Inputs&)>;

// A different weight for each element, so that no misplaced gradient can cancel out.
Tensor weighed(const Tensor& result) { return (result * wave(result.sizes(), 2.2)).sum(); }

// On the CPU, so that a GPU's gradients are held to a reference that shares no kernel with them.
double central_difference(const Loss& loss, Inputs inputs, size_t input, int64_t element) {
  constexpr double kStep = 1e-6;
  const DefaultDevice cpu(kCPU);
  for (Tensor& each : inputs) each = each.detach().cpu().requires_grad_();
  const Tensor centre = inputs[input].detach();
  const Tensor direction = (arange(centre.numel()) == element).view(centre.sizes()).to(kFloat64);
  const auto loss_at = [&](double offset) {
    inputs[input] = centre.add(direction, offset).requires_grad_();
    return loss(inputs).item<double>();
  };
  return (loss_at(kStep) - loss_at(-kStep)) / (2 * kStep);
}

void expect_true_gradients(const Loss& loss, const Inputs& inputs) {
  const Inputs gradients = autograd::grad({loss(inputs)}, inputs);
  for (size_t input = 0; input < inputs.size(); ++input) {
    ASSERT_EQ(gradients[input].sizes().vec(), inputs[input].sizes().vec());
    const std::vector<double> exact = gradients[input].to_vector<double>();
    for (int64_t element = 0; element < inputs[input].numel(); ++element) {
      const double estimate = central_difference(loss, inputs, input, element);
      EXPECT_NEAR(exact[element], estimate, 1e-6 * (1 + std::abs(estimate)))
          << "input " << input << ", element " << element;
    }
  }
}

class Gradients : public ::testing::TestWithParam<size_t> {};

TEST_P(Gradients, MatchFiniteDifferences) {
  const Case& test_case = cases()[GetParam()];
  const Inputs inputs = inputs_for(test_case);
  expect_true_gradients([&](const Inputs& x) { return weighed(test_case.function(x)); }, inputs);

  // Squaring makes the upstream gradient depend on the inputs too, even for a linear function.
  const Loss of_gradients = [&](const Inputs& x) {
    const Tensor loss = weighed(test_case.function(x).square());
    Tensor total = zeros({}, kFloat64);
    for (const Tensor& gradient : autograd::grad({loss}, x, {}, true, /*create_graph=*/true)) {
      total = total + weighed(gradient);
    }
    return total;
  };
  expect_true_gradients(of_gradients, inputs);
}

INSTANTIATE_TEST_SUITE_P(Table, Gradients, ::testing::Range<size_t>(0, cases().size()),
                         [](const auto& info) { return cases()[info.param].name; });

// Each formula that a backward pass from `result` would use.
using Formulas = std::set<const core::Partial*>;

void collect_formulas(const Tensor& result, Formulas& formulas) {
  std::vector<const core::Node*> pending = {core::history_of(result).node.get()};
  std::set<const core::Node*> seen;
  while (!pending.empty()) {
    const core::Node* node = pending.back();
    pending.pop_back();
    if (!seen.insert(node).second) continue;
    const core::Gradient* gradient = core::gradient_of(*node);
    for (size_t i = 0; i < node->inputs().size(); ++i) {
      if (!node->inputs()[i]) continue;
      pending.push_back(node->inputs()[i].node.get());
      if (gradient != nullptr) formulas.insert(&(*gradient)[i]);
    }
  }
}

TEST(Registry, TheTableExercisesEveryFormula) {
  Formulas exercised;
  for (const Case& test_case : cases()) {
    collect_formulas(test_case.function(inputs_for(test_case)), exercised);
  }
  for (const auto& [op, gradient] : core::differentiable_primitives()) {
    if (op == &ir::ops::cast) continue;  // It leaves f64, so it has a test of its own.
    for (size_t i = 0; i < 3; ++i) {
      if (gradient[i].formula == nullptr) continue;
      EXPECT_TRUE(exercised.contains(&gradient[i])) << op->name << ", operand " << i;
    }
  }
}

TEST(Registry, EveryPrimitiveFromRealsToRealsHasAGradient) {
  const std::set<std::string_view> exempt = {"copy",
                                             "empty",
                                             "update",
                                             "fused",
                                             "fused_reduce",
                                             "iota",
                                             "uniform",
                                             "normal",
                                             "argmax",
                                             "argmin",
                                             "argmax_pool",
                                             "argsort",
                                             "attention_backward",
                                             "layer_norm_backward",
                                             "cross_entropy_backward"};
  for (const ir::OpDef* op : ir::builtin_ops()) {
    const bool computes = op->kind == ir::OpKind::kPointwise || op->kind == ir::OpKind::kKernel;
    const bool is_discrete =
        op->pointwise.yields == ir::Yields::kBool || op->pointwise.domain == ir::Domain::kBits;
    if (!computes || is_discrete || exempt.contains(op->name)) continue;
    const core::Gradient& gradient = core::gradient_of(*op);
    EXPECT_TRUE(gradient.a.formula != nullptr || gradient.b.formula != nullptr) << op->name;
  }
}

TEST(Cast, PassesTheGradientBackInTheOperandsDtype) {
  const Tensor x = variable({1, 2});
  (x.to(kBFloat16) * tensor({3, 5}, kFloat64)).sum().backward();
  EXPECT_TENSOR(x.grad(), "f32[2] 3 5");
  EXPECT_FALSE(x.to(kInt64).requires_grad());
}

}  // namespace
}  // namespace tarry::test
