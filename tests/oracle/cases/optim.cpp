#include "tests/oracle/suite.h"

namespace oracle {
namespace {

using namespace torch::optim;
using Plateau = ReduceLROnPlateauScheduler;

constexpr int kReals = kF32 | kF64 | kStrided | kZeroDim | kEmpty | kNan;

Tensor leaf(const Tensor& start) { return start.detach().clone().requires_grad_(); }

// The gradients shrink, so that the largest second moment is not the latest.
void train(Optimizer& optimizer, int steps, int first = 0) {
  for (int step = first; step < first + steps; ++step) {
    optimizer.zero_grad();
    for (const OptimizerParamGroup& group : optimizer.param_groups()) {
      for (const Tensor& p : group.params()) (p.pow(3).sum() / (1 + step * step)).backward();
    }
    optimizer.step();
  }
}

template <typename Kind, typename Options>
Tensor trained(const Tensor& start, const Options& options) {
  const Tensor p = leaf(start);
  Kind optimizer(std::vector{p}, options);
  train(optimizer, 5);
  return p.detach();
}

template <typename State>
State& state_after_training(torch::optim::Optimizer& optimizer) {
  train(optimizer, 3);
  const Tensor& p = optimizer.param_groups()[0].params()[0];
  return static_cast<State&>(*optimizer.state()[p.unsafeGetTensorImpl()]);
}

// The second group has options of its own.
template <typename Kind, typename Options>
Results in_groups(const Tensor& a, const Options& defaults, const Options& own) {
  const Tensor p = leaf(a), q = leaf(a);
  Kind optimizer({OptimizerParamGroup({p}), {{q}, std::make_unique<Options>(own)}}, defaults);
  train(optimizer, 4);
  return std::tuple(p.detach(), q.detach(), optimizer.size());
}

// Half way, an optimizer with other options takes over through an archive.
template <typename Kind, typename Options>
Tensor resumed(const Tensor& start, const Options& options) {
  const Tensor p = leaf(start), q = leaf(start);
  Kind first(std::vector{p}, options);
  train(first, 2);
  std::stringstream file;
  torch::save(first, file);
  Kind second(std::vector{q}, Options(7));
  torch::load(second, file);
  q.detach().copy_(p.detach());
  train(second, 3, 2);
  return q.detach();
}

Results minimized(const Tensor& start, const LBFGSOptions& options, int steps) {
  const Tensor p = leaf(start), q = leaf(start.sum());
  LBFGS optimizer({p, q}, options);
  int calls = 0;
  Tensor loss;
  for (int step = 0; step < steps; ++step) {
    loss = optimizer.step([&] {
      ++calls;
      optimizer.zero_grad();
      Tensor valley = (10 * (p - q * q).square() + (1 - p).square()).sum();
      valley.backward();
      return valley;
    });
  }
  // Rounding errors grow along the way.
  return std::tuple(p.detach().to(torch::kFloat32), loss.detach().to(torch::kFloat32), calls);
}

template <typename Scheduler, typename... Arguments>
std::vector<double> rates(Arguments... arguments) {
  SGD optimizer({OptimizerParamGroup({}), {{}, std::make_unique<SGDOptions>(0.5)}}, 1);
  Scheduler scheduler(optimizer, arguments...);
  std::vector<double> seen;
  for (const float metric : {5.0, 4.0, 3.9, 4.5, 3.85, 6.0, 6.1, 3.0, 3.0, 7.0, 2.9, 2.9}) {
    if constexpr (std::is_same_v<Scheduler, Plateau>) {
      scheduler.step(metric);
    } else {
      scheduler.step();
    }
    for (auto& group : optimizer.param_groups()) seen.push_back(group.options().get_lr());
  }
  return seen;
}

struct Warmup : LRScheduler {
  using LRScheduler::LRScheduler;
  std::vector<double> get_lrs() override { return {0.1 * step_count_, get_current_lrs()[1] / 2}; }
};

struct SignOptions : OptimizerCloneableOptions<SignOptions> {
  SignOptions(double size) : size_(size) {}
  TORCH_ARG(double, size);
};

struct SignState : OptimizerCloneableParamState<SignState> {
  TORCH_ARG(int64_t, count) = 0;
};

struct Sign : Optimizer {
  Sign(std::vector<Tensor> params, const SignOptions& options)
      : Optimizer(std::move(params), std::make_unique<SignOptions>(options)) {}

  Tensor step(LossClosure /*closure*/ = nullptr) override {
    const torch::NoGradGuard no_grad;
    for (const OptimizerParamGroup& group : param_groups_) {
      for (const Tensor& p : group.params()) {
        auto& state = state_[p.unsafeGetTensorImpl()];
        if (!state) state = std::make_unique<SignState>();
        const auto count = static_cast<double>(++static_cast<SignState&>(*state).count());
        p.sub_(p.grad().sign() * static_cast<const SignOptions&>(group.options()).size() / count);
      }
    }
    return {};
  }
};

}  // namespace

#define TRAINS(...) CASE(__VA_ARGS__).reads().only(kReals)
#define ONCE(...) STEPS(__VA_ARGS__).reads().only(kF64)

SUITE(optim) {
  suite.given({data({2, 2}, 0.5, 1.5)});
  TRAINS(trained<SGD>(a, SGDOptions(0.01)));
  TRAINS(trained<SGD>(a, SGDOptions(0.01).momentum(0.9).dampening(0.2).weight_decay(0.5)));
  TRAINS(trained<SGD>(a, SGDOptions(0.01).momentum(0.9).nesterov(true)));
  TRAINS(trained<Adam>(a, AdamOptions()));
  TRAINS(trained<Adam>(a, AdamOptions(0.1).betas({0.8, 0.6}).eps(0.01).weight_decay(0.3)));
  TRAINS(trained<Adam>(a, AdamOptions(0.1).betas({0.5, 0.6}).amsgrad(true)));
  TRAINS(trained<AdamW>(a, AdamWOptions()));
  TRAINS(trained<AdamW>(a, AdamWOptions(0.1).betas({0.8, 0.6}).weight_decay(0.3).amsgrad(true)));
  TRAINS(trained<RMSprop>(a, RMSpropOptions()));
  TRAINS(trained<RMSprop>(a, RMSpropOptions(0.02).alpha(0.7).eps(0.1).weight_decay(0.3)));
  TRAINS(trained<RMSprop>(a, RMSpropOptions().alpha(0.8).momentum(0.6).centered(true)));
  TRAINS(trained<Adagrad>(a, AdagradOptions()));
  TRAINS(trained<Adagrad>(a, AdagradOptions(0.1).lr_decay(0.5).weight_decay(0.3).eps(0.1)));
  TRAINS(trained<Adagrad>(a, AdagradOptions(0.1).initial_accumulator_value(4)));

  ONCE(return trained<Sign>(a, SignOptions(0.1)););
  ONCE(return trained<SGD>(a, SGDOptions(0.1).momentum(-1)););
  ONCE(return trained<Adam>(a, AdamOptions().betas({1, 0.5})););
  ONCE(return trained<RMSprop>(a, RMSpropOptions().alpha(-1)););
  ONCE(return trained<Adagrad>(a, AdagradOptions().lr_decay(-1)););
  ONCE(return Adam(std::vector{a * 2}).size(););

  ONCE(return in_groups<SGD>(a, SGDOptions(0.01).momentum(0.5), SGDOptions(0.03)););
  ONCE(return in_groups<Adam>(a, AdamOptions(0.1).amsgrad(true), AdamOptions().eps(0.5)););
  ONCE(return in_groups<AdamW>(a, AdamWOptions(0.1), AdamWOptions().weight_decay(0)););
  ONCE(return in_groups<RMSprop>(a, RMSpropOptions().centered(true), RMSpropOptions(0.003)););
  ONCE(return in_groups<Adagrad>(a, AdagradOptions(0.1).initial_accumulator_value(1),
                                 AdagradOptions().initial_accumulator_value(5).lr_decay(1)););
  ONCE(const Tensor late = leaf(a); Adam optimizer(std::vector{leaf(a)}, 0.1); train(optimizer, 2);
       optimizer.add_parameters({late}); train(optimizer, 2);
       return std::tuple(late.detach(), optimizer.parameters().size()););

  ONCE(SGD optimizer({leaf(a)}, SGDOptions(0.01).momentum(0.5));
       return state_after_training<SGDParamState>(optimizer).momentum_buffer(););
  ONCE(Adam optimizer({leaf(a)}); auto& state = state_after_training<AdamParamState>(optimizer);
       return std::tuple(state.step(), state.exp_avg(), state.exp_avg_sq(),
                         state.max_exp_avg_sq()););
  ONCE(RMSprop optimizer({leaf(a)}, RMSpropOptions().centered(true));
       auto& state = state_after_training<RMSpropParamState>(optimizer); return std::tuple(
           state.step(), state.square_avg(), state.grad_avg(), state.momentum_buffer()););
  ONCE(Adagrad optimizer({leaf(a)}); const size_t at_first = optimizer.state().size();
       auto& state = state_after_training<AdagradParamState>(optimizer); return std::tuple(
           at_first, state.step(), state.sum(), state == state, state == AdagradParamState()););
  ONCE(return std::tuple(AdamOptions() == AdamOptions(1e-3),
                         SGDOptions(1) == SGDOptions(1).nesterov(true)););

  ONCE(return resumed<SGD>(a, SGDOptions(0.01).momentum(0.9).dampening(0.1)););
  ONCE(return resumed<Adam>(a, AdamOptions(0.1).betas({0.8, 0.6}).amsgrad(true)););
  ONCE(return resumed<AdamW>(a, AdamWOptions(0.1).weight_decay(0.3)););
  ONCE(return resumed<RMSprop>(a, RMSpropOptions().momentum(0.6).centered(true)););
  ONCE(return resumed<Adagrad>(a, AdagradOptions(0.1).lr_decay(0.5)););

  ONCE(return minimized(a, LBFGSOptions(0.1).max_iter(4), 2););
  ONCE(return minimized(a, LBFGSOptions(0.3).history_size(2).max_eval(5), 2););
  ONCE(return minimized(a, LBFGSOptions().max_iter(5).line_search_fn("strong_wolfe"), 2););
  ONCE(return minimized(a,
                        LBFGSOptions(1e-3).max_iter(3).max_eval(40).line_search_fn("strong_wolfe"),
                        1););
  ONCE(return minimized(a, LBFGSOptions(30).max_iter(3).max_eval(40).line_search_fn("strong_wolfe"),
                        1););
  ONCE(return minimized(a, LBFGSOptions().tolerance_grad(1e9), 1););
  ONCE(return minimized(a, LBFGSOptions().line_search_fn("golden"), 1););

  suite.given({});
  CASE(rates<StepLR>(3U, 0.5));
  CASE(rates<StepLR>(1U));
  CASE(rates<Warmup>());
  CASE(rates<Plateau>(Plateau::min, 0.5F, 1));
  CASE(rates<Plateau>(Plateau::min, 0.5F, 0, 0.05, Plateau::rel, 2));
  CASE(rates<Plateau>(Plateau::min, 0.1F, 1, 0.5, Plateau::abs, 0, std::vector{0.05F, 0.2F}));
  CASE(rates<Plateau>(Plateau::max, 0.1F, 1, 0.5, Plateau::abs))
      .differs(kEvery, "LibTorch multiplies the best metric by an absolute threshold");
  CASE(rates<Plateau>(Plateau::max, 0.5F, 0, 0.1, Plateau::rel, 0, std::vector<float>(), 0.1));
}

}  // namespace oracle
