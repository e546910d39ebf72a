#include "tests/oracle/cases/layers.h"

namespace oracle {
namespace {

struct AffineImpl : nn::Cloneable<AffineImpl> {
  AffineImpl() { AffineImpl::reset(); }

  void reset() override {
    body = register_module("body", nn::Sequential(nn::Linear(2, 2), nn::PReLU()));
    shift = register_buffer("shift", torch::zeros({2}));
  }
  Tensor forward(const Tensor& x, double scale = 2) { return body->forward(x) * scale + shift; }

  nn::Sequential body{nullptr};
  Tensor shift;

 protected:
  FORWARD_HAS_DEFAULT_ARGS({1, nn::AnyValue(2.0)})
};
TORCH_MODULE(Affine);

struct Plain : nn::Module {};

struct Forgetful : nn::Cloneable<Forgetful> {
  Forgetful() { register_parameter("weight", torch::ones({1})); }
  void reset() override {}
};

// The results of a module and of its clone, after the first has been changed.
template <typename Holder, typename... Inputs>
Results with_clone(Holder module, const Inputs&... inputs) {
  using Impl = typename Holder::ContainedType;
  const torch::NoGradGuard no_grad;
  for (Tensor& tensor : module->buffers()) tensor.fill_(3);
  Holder twin(std::dynamic_pointer_cast<Impl>(module->clone()));
  for (Tensor& tensor : module->parameters()) tensor.mul_(2);
  return std::tuple(module->forward(inputs...), twin->forward(inputs...));
}

void add_module(Suite& suite) {
  suite.given({data({3, 2}), data({5}, -1, 1)});
  CASE(with_clone(scaled(Affine(), b.detach()), a)).only(kF32 | kF64);
  CASE(with_clone(scaled(nn::GRU(2, 2), b.detach()), a.unsqueeze(0))).only(kF32);
  CASE(with_clone(scaled(nn::Embedding(2, 2), b.detach()), torch::arange(2))).only(kF32);
  CASE(with_clone(
           scaled(nn::TransformerEncoder(
                      nn::TransformerEncoderLayer(
                          nn::TransformerEncoderLayerOptions(2, 1).dim_feedforward(2).dropout(0)),
                      2),
                  b.detach()),
           a.unsqueeze(1)))
      .only(kF64);

  suite.given({});
  CASE(Plain().clone()->name());
  CASE(Forgetful().clone()->name());
  CASE(nn::Linear(1, 1)->name() + Plain().name());
  CASE(outline(Affine()));
  STEPS(Affine affine; affine->replace_module("body", nn::Tanh());
        affine->register_module("gone", nn::ReLU()); affine->unregister_module("gone");
        return outline(affine););
  STEPS(Affine affine; affine->replace_module("head", nn::Tanh()); return 0;);
  STEPS(Affine affine; affine->unregister_module("head"); return 0;);
  STEPS(Affine affine; const nn::Module& fixed = *affine; std::string seen;
        affine->apply([&](const std::string& path, nn::Module&) { seen += path + ' '; }, "top");
        fixed.apply([&](const std::string& path, const nn::Module&) { seen += path + ' '; });
        fixed.apply([&](const nn::Module& each) { seen += each.as<nn::Linear>() ? "y" : "n"; });
        fixed.apply([&](const std::shared_ptr<nn::Module>& each) { seen += each->name(); });
        fixed.apply(
            [&](const std::string& path, const std::shared_ptr<nn::Module>&) { seen += path; });
        return seen;);
}

void add_lists(Suite& suite) {
  suite.given({data({3, 2}), data({5}, -1, 1)});
  CASE(scaled(nn::Sequential(Affine(), nn::Functional(torch::leaky_relu, 0.5), Affine(),
                             nn::Functional(torch::tanh)),
              b)
           ->forward(a, 3.0))
      .only(kF32);
  CASE(scaled(nn::Sequential(nn::Tanh(), nn::LSTMCell(2, 1)), b)
           ->forward<std::tuple<Tensor, Tensor>>(a))
      .only(kF32);
  CASE(
      scaled(nn::Sequential(nn::GRU(2, 1)), b)->forward<std::tuple<Tensor, Tensor>>(a.unsqueeze(0)))
      .only(kF32);
  CASE(scaled(nn::Sequential(nn::EmbeddingBag(2, 2)), b)->forward((a > 0).to(torch::kInt64)))
      .only(kF32);
  CASE(nn::Sequential(nn::MultiheadAttention(2, 1))
           ->forward<std::tuple<Tensor, Tensor>>(a[0].view({1, 1, 2}), a.unsqueeze(1),
                                                 a.unsqueeze(1)))
      .random()
      .only(kF32);
  CASE(nn::Sequential(nn::TransformerEncoderLayer(2, 1))->forward(a.unsqueeze(1)))
      .random()
      .only(kF32);
  STEPS(nn::Sequential first(nn::Tanh{}, nn::Softsign{}), both(nn::Sigmoid{}); both->extend(*first);
        for (nn::AnyModule& module
             : *both) a = module.forward(a);
        return a;)
      .only(kF32);
  STEPS(nn::AnyModule module(scaled(Affine(), b.detach())); nn::AnyModule twin = module.clone();
        twin.get<Affine>()->shift.fill_(1);
        return std::tuple(module.any_forward(a).get<Tensor>(), twin.forward(a, 1.0),
                          twin.type_info() == typeid(AffineImpl));)
      .only(kF32);
  CASE(nn::AnyModule(nn::Tanh()).get<nn::ReLUImpl>().forward(a)).only(kF32);

  suite.given({});
  CASE(outline(nn::Sequential({{"in", nn::Linear(1, 2)}, {"out", nn::Functional(torch::relu)}})));
  STEPS(torch::OrderedDict<std::string, nn::AnyModule> modules;
        modules.insert("only", nn::AnyModule(nn::Tanh()));
        return outline(nn::Sequential(std::move(modules))););
  STEPS(nn::ModuleList list(nn::Tanh(), nn::Linear(1, 2)); list->insert(1, nn::ReLU());
        list->extend(*nn::ModuleList(nn::SiLU())); return std::tuple(
            outline(nn::ModuleList(std::dynamic_pointer_cast<nn::ModuleListImpl>(list->clone()))),
            list->ptr<nn::ReLUImpl>(0) == nullptr, list->at<nn::LinearImpl>(2).weight.numel()););
  STEPS(nn::ModuleList list; list->insert(1, nn::ReLU()); return 0;);
}

void add_dictionaries(Suite& suite) {
  using Pairs = std::vector<std::pair<std::string, std::shared_ptr<nn::Module>>>;
  suite.given({});
  STEPS(nn::ModuleDict dict(Pairs{{"b", nn::Tanh().ptr()}, {"a", nn::Linear(1, 1).ptr()}});
        dict->update(Pairs{{"b", nn::Linear(2, 1).ptr()}, {"c", nn::ReLU().ptr()}});
        const std::string popped = dict->pop("a")->name();
        return std::tuple(outline(dict), c10::str(*dict->clone()), popped, dict->keys()[1],
                          dict->values().size(), dict->items()[0].first, dict->contains("a"),
                          dict["c"]->name(), dict->at<nn::LinearImpl>("b").weight.numel()););
  STEPS(nn::ModuleDict dict(Affine()->named_children()), other; other->update(*dict); dict->clear();
        return std::tuple(dict->empty(), other->size()););
  CASE(nn::ModuleDict()["absent"]->name());

  suite.given({data({2}), data({3})});
  STEPS(nn::ParameterList list(a.detach(), b.detach().requires_grad_());
        list->append(a.detach() * 2); list->extend(*nn::ParameterList(b.detach()));
        return std::tuple(outline(list), list[2], list->at(0).requires_grad(),
                          list->at(1).requires_grad(), list->size());)
      .only(kF32);
  CASE(nn::ParameterList(a.detach())->at(1)).only(kF32);
  STEPS(nn::ParameterDict dict; dict->insert("x", a.detach()); dict->insert("y", b.detach());
        dict->update(torch::OrderedDict<std::string, Tensor>{{"y", b.detach() * 2}});
        const Tensor popped = dict->pop("x"); const std::string text = outline(dict);
        const auto seen =
            std::tuple(dict->get("y"), dict->keys()[0], dict->values(), dict->contains("x"));
        dict->clear(); return std::tuple(popped, text, seen, dict->empty());)
      .only(kF32);
}

void add_initialisers(Suite& suite) {
  namespace init = nn::init;
  suite.given({data({3, 2})});
  CASE(init::eye_(a.detach())).differs(kExpanded, "no op writes to overlapping elements");
  CASE(init::constant_(a.detach(), 2)).only(kF32 | kI64 | kStrided);
  CASE(init::dirac_(a.detach())).only(kF32);
  CASE((init::sparse_(a.detach().clone(), 0.4) == 0).sum(0)).only(kF32 | kZeroDim);
  STEPS(const Tensor q = init::orthogonal_(a.detach().clone(), 2); return q.t().mm(q);)
      .only(kF32 | kZeroDim);
  suite.given({data({2, 3, 4})});
  CASE(init::dirac_(a.detach())).only(kF32 | kStrided);
  CASE(init::eye_(a.detach())).only(kF32);
  CASE(init::_calculate_fan_in_and_fan_out(a)).only(kF32 | kZeroDim);
  STEPS(const Tensor q = init::orthogonal_(a.detach().clone()).flatten(1); return q.mm(q.t());)
      .only(kF32);
  suite.given({});
  CASE(std::vector{init::calculate_gain(torch::kLinear), init::calculate_gain(torch::kConv2D),
                   init::calculate_gain(torch::kSigmoid), init::calculate_gain(torch::kTanh),
                   init::calculate_gain(torch::kReLU),
                   init::calculate_gain(torch::kLeakyReLU, 0.5)});
}

Tensor with_grad(const Tensor& grad) {
  Tensor parameter = torch::zeros_like(grad);
  parameter.mutable_grad() = grad.detach().clone();
  return parameter;
}

void add_utils(Suite& suite) {
  namespace utils = nn::utils;
  suite.given({data({2, 2}), data({3})});
  STEPS(a = with_grad(a); b = with_grad(b); const double norm = utils::clip_grad_norm_({a, b}, 1);
        return std::tuple(a.grad(), b.grad(), norm);)
      .reads()
      .only(kF32 | kF64 | kNan | kEmpty | kZeroDim);
  STEPS(a = with_grad(a); utils::clip_grad_value_({a, b.detach()}, 0.5); return a.grad();)
      .only(kF32 | kNan);
  CASE(utils::parameters_to_vector({a, b})).only(kF32 | kZeroDim | kEmpty);
  STEPS(const Tensor x = torch::zeros({2}), y = torch::zeros({1, 2});
        utils::vector_to_parameters(a.flatten(), {x, y}); return std::tuple(x, y);)
      .only(kF32);
  STEPS(utils::vector_to_parameters(b, {torch::zeros({4})}); return 0;).only(kF32);
}

}  // namespace

SUITE(modules) {
  add_module(suite);
  add_lists(suite);
  add_dictionaries(suite);
  add_initialisers(suite);
  add_utils(suite);
}

}  // namespace oracle
