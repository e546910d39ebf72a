#include "tests/oracle/suite.h"

namespace oracle {
namespace {

namespace nn = torch::nn;
using torch::autograd::AutogradContext;
using torch::autograd::Function;
using torch::autograd::variable_list;

struct Affine : Function<Affine> {
  static Tensor forward(AutogradContext* context, const Tensor& x, double scale,
                        const std::optional<Tensor>& shift) {
    context->save_for_backward({x, shift.value_or(Tensor())});
    context->saved_data["scale"] = scale;
    return shift ? x * x * scale + *shift : x * x * scale;
  }
  static variable_list backward(AutogradContext* context, variable_list upstream) {
    const variable_list saved = context->get_saved_variables();
    const Tensor slope = 2 * saved[0] * context->saved_data["scale"].toDouble();
    return {upstream[0] * slope, Tensor(), saved[1].defined() ? upstream[0] : Tensor()};
  }
};

struct Reverse : Function<Reverse> {
  static Tensor forward(AutogradContext* /*context*/, const Tensor& x) { return x; }
  static variable_list backward(AutogradContext* /*context*/, variable_list upstream) {
    return {-upstream[0]};
  }
};

struct ExpInPlace : Function<ExpInPlace> {
  static Tensor forward(AutogradContext* context, const Tensor& x) {
    x.exp_();
    context->mark_dirty({x});
    context->save_for_backward({x});
    return x;
  }
  static variable_list backward(AutogradContext* context, variable_list upstream) {
    return {upstream[0] * context->get_saved_variables()[0]};
  }
};

// The sine, the cosine and a constant.
struct Three : Function<Three> {
  static variable_list forward(AutogradContext* context, const Tensor& x, bool materialize) {
    variable_list outputs = {x.sin(), x.cos(), x * 3};
    context->mark_non_differentiable({outputs[2]});
    context->set_materialize_grads(materialize);
    context->save_for_backward({outputs[0], outputs[1]});
    return outputs;
  }
  static variable_list backward(AutogradContext* context, variable_list upstream) {
    const variable_list saved = context->get_saved_variables();
    if (!upstream[1].defined()) return {upstream[0] * 100, Tensor()};
    return {upstream[0] * saved[1] - upstream[1] * saved[0], Tensor()};
  }
};

// Tells in its gradients which of them are needed.
struct Needs : Function<Needs> {
  static Tensor forward(AutogradContext* /*context*/, int /*unused*/, at::TensorList terms) {
    return terms[0] + terms[1];
  }
  static variable_list backward(AutogradContext* context, variable_list upstream) {
    const int code = context->needs_input_grad(0) + 2 * context->needs_input_grad(1);
    return {Tensor(), upstream[0] * code, upstream[0] * code};
  }
};

// Runs a backward pass of its own, as activation checkpointing does.
struct Recompute : Function<Recompute> {
  static Tensor forward(AutogradContext* context, const Tensor& x) {
    context->save_for_backward({x});
    return x.tanh() * x;
  }
  static variable_list backward(AutogradContext* context, variable_list upstream) {
    const torch::AutoGradMode tracked(true);
    const Tensor x = context->get_saved_variables()[0].detach().requires_grad_();
    (x.tanh() * x).backward(upstream[0].detach());
    return {x.grad()};
  }
};

// Its result has a history of its own, which the Function's replaces.
struct Tracking : Function<Tracking> {
  static Tensor forward(AutogradContext* /*context*/, const Tensor& x) {
    const torch::AutoGradMode tracked(true);
    return x * 2;
  }
  static variable_list backward(AutogradContext* /*context*/, variable_list upstream) {
    return {upstream[0] * 5};
  }
};

enum Fault { kTooFew, kForNumber, kWrongSizes, kWiderDtype };

struct Faulty : Function<Faulty> {
  static Tensor forward(AutogradContext* context, const Tensor& x, int fault) {
    context->saved_data["fault"] = fault;
    return x * 2;
  }
  static variable_list backward(AutogradContext* context, variable_list upstream) {
    switch (context->saved_data["fault"].toInt()) {
      case kTooFew: return {upstream[0]};
      case kForNumber: return {upstream[0], upstream[0]};
      case kWrongSizes: return {upstream[0].flatten(), Tensor()};
      default: return {upstream[0].to(torch::kFloat64), Tensor(), Tensor()};
    }
  }
};

Tensor gradient_of(const Tensor& result, const Tensor& x) {
  return torch::autograd::grad({result.sum()}, {x})[0];
}

std::string name_of(const Tensor& result) { return result.grad_fn()->name(); }

std::string names_of(const variable_list& results) {
  std::string names;
  for (const Tensor& result : results) names += name_of(result) + ' ';
  return names;
}

constexpr int kReal = kEvery & ~(kI64 | kBool | kMixed);

}  // namespace

// clang-format off
SUITE(autograd) {
  suite.given({data({2, 3}), data({2, 3})});
  CASE(Affine::apply(a, 1.5, std::optional(b)));
  CASE(Affine::apply(a, 1.5, std::optional<Tensor>()));
  CASE(Needs::apply(0, at::TensorList({a, b}))).only(kF32 | kBroadcast);
  CASE(Needs::apply(0, at::TensorList({a.detach(), b}))).only(kF32);
  CASE(gradient_of(Needs::apply(0, at::TensorList({a, b})), a)).only(kF32);

  suite.given({data({2, 3})});
  CASE(Reverse::apply(a)).only(kReal);
  CASE(Reverse::apply(a).mul_(2)).only(kF32);
  STEPS(auto y = Reverse::apply(a); a.mul_(2); return y * 3;).only(kF32);
  STEPS(auto y = Reverse::apply(a); a.mul_(2); return y.requires_grad();).only(kF32);
  STEPS(auto w = a.detach().requires_grad_(); auto y = Reverse::apply(w); w.requires_grad_(false);
        return (y * 2).detach();).only(kF32);
  CASE(Tracking::apply(a).mul_(3)).only(kF32);
  CASE(ExpInPlace::apply(a)).only(kReal);
  CASE(ExpInPlace::apply(a[1])).only(kF32 | kF64 | kStrided);
  CASE(ExpInPlace::apply(a.detach().requires_grad_())).only(kF32);
  CASE(Three::apply(a, true)).only(kReal);
  CASE(Three::apply(a, true)[0]).only(kF32);
  CASE(Three::apply(a, false)[0]).only(kF32);
  CASE(Three::apply(a, true)[2].requires_grad()).only(kF32);
  CASE(Recompute::apply(a)).only(kF32);
  CASE(gradient_of(Faulty::apply(a, kTooFew), a)).only(kF32);
  CASE(gradient_of(Faulty::apply(a, kForNumber), a)).only(kF32);
  CASE(gradient_of(Faulty::apply(a, kWrongSizes), a)).only(kF32);
  CASE(gradient_of(Faulty::apply(a, kWiderDtype), a)).only(kF32);
  STEPS(auto y = Three::apply(a, true)[0]; y.add_(1); return gradient_of(y, a);).only(kF32);
  STEPS(auto y = Three::apply(a, true)[0]; gradient_of(y, a); return gradient_of(y, a);).reads().only(kF32);
  STEPS(torch::NoGradGuard guard; return Reverse::apply(a * 1).requires_grad();).only(kF32);

  STEPS(auto y = a * 2; y.retain_grad(); y.square().sum().backward(); return y.grad();).only(kF32);
  STEPS(auto y = a * 2; y.retain_grad(); y.mul_(3); y.square().sum().backward(); return y.grad();).only(kF32);
  STEPS(auto y = a[0]; y.retain_grad(); a.mul_(3); y.square().sum().backward(); return y.grad();).only(kF32);
  STEPS(auto y = a * 2; y.retain_grad(); y.register_hook([](Tensor g) { return g * 5; });
        y.sum().backward(); return y.grad();).only(kF32);
  STEPS(auto y = a * 2; y.retain_grad(); y.sum().backward({}, false, false, at::TensorList(y));
        return y.grad();).only(kF32);
  STEPS(a.detach().retain_grad(); return true;).only(kF32);
  STEPS(auto y = a.exp(); y.data().mul_(2); return gradient_of(y, a);).only(kF32);
  STEPS(auto y = a.exp(); y.data()[0].zero_(); return gradient_of(y, a);).only(kF32);
  STEPS(auto y = a.exp(); y.detach().mul_(2); return gradient_of(y, a);).only(kF32);
  CASE((a * 2).detach_()).only(kF32);
  CASE(a[0].detach_()).only(kF32);
  STEPS(torch::InferenceMode guard; return std::tuple((a * 2).requires_grad(), c10::InferenceMode::is_enabled());).only(kF32);
  STEPS(torch::autograd::DetectAnomalyGuard guard; return gradient_of((a * 0).sqrt(), a);).reads().only(kF32);
  STEPS(torch::autograd::DetectAnomalyGuard guard; return gradient_of(a.sin(), a);).reads().only(kF32);

  CASE(name_of(a + a) + name_of(a + 2) + name_of(2 + a) + name_of(a - 2) + name_of(2 - a)).only(kF32);
  CASE(name_of(a * a) + name_of(a * 3) + name_of(a / a) + name_of(a / 3) + name_of(2 / a)).only(kF32);
  CASE(name_of(a.pow(2)) + name_of(a.pow(a)) + name_of(torch::pow(2, a)) + name_of(a.clone().mul_(2))).only(kF32);
  CASE(name_of(a.sum()) + name_of(a.mean()) + name_of(a.relu()) + name_of(a.log_softmax(1))).only(kF32);
  CASE(name_of(a.mm(a.t())) + name_of(a.t()) + name_of(a.view({6})) + name_of(torch::mse_loss(a, a))).only(kF32);
  CASE(names_of({a[0], a.narrow(1, 0, 2), a.reshape({3, 2}), a.flatten(), a.unflatten(1, {3, 1}),
                 a.view_as(a), a[0].expand_as(a), a.t().contiguous(), a.to(torch::kFloat64),
                 a.type_as(a.to(torch::kFloat64)), a.square(), a.sum(0), a.mean(1)})).only(kF32);
  CASE(names_of({a.matmul(a.t()), a.matmul(a[0]), a[0].matmul(a[0]), a[0].matmul(a.t()),
                 a.unsqueeze(0).matmul(a.t()), a.mv(a[0]), nn::Linear(3, 2)(a), torch::linear(a, a),
                 nn::Linear(3, 2)(a.unsqueeze(0))})).only(kF32);
  CASE(names_of({nn::ReLU()(a), nn::LeakyReLU()(a), nn::ELU()(a), nn::GELU()(a), nn::SiLU()(a),
                 nn::Tanh()(a), nn::Dropout()(a), nn::Softmax(1)(a), nn::BatchNorm1d(3)(a),
                 nn::LayerNorm(nn::LayerNormOptions({3}))(a), nn::GroupNorm(1, 3)(a)})).only(kF32);
  STEPS(const Tensor x = a.view({1, 1, 2, 3});
        return names_of({nn::Conv1d(2, 1, 1)(x[0]), nn::Conv2d(1, 1, 1)(x), nn::MaxPool2d(2)(x),
                         nn::ConvTranspose2d(1, 1, 1)(x), nn::AvgPool2d(2)(x), nn::BatchNorm2d(1)(x)});).only(kF32);
  STEPS(const Tensor labels = torch::zeros({2}, torch::kLong); const Tensor p = a.detach().sigmoid();
        return names_of({nn::MSELoss()(a, p), nn::NLLLoss()(a, labels), nn::CrossEntropyLoss()(a, labels),
                         nn::functional::cross_entropy(a, labels), nn::BCELoss()(a.sigmoid(), p),
                         nn::BCEWithLogitsLoss()(a, p)});).only(kF32);
  CASE(name_of(Reverse::apply(a)).substr(0, 25)).only(kF32);
  CASE(a.grad_fn()->next_edge(0).function->name()).only(kF32);
  CASE(a.detach().requires_grad_().grad_fn() == nullptr).only(kF32);
}
// clang-format on

}  // namespace oracle
