#include <tarry/optim/lbfgs.h>
#include <tarry/pointwise.h>
#include <tarry/reductions.h>
#include <tarry/shape.h>

#include <cmath>

#include "core/optim/fields.h"
#include "core/optim/line_search.h"
#include "core/optim/step.h"

namespace tarry::optim {
namespace {

constexpr std::tuple kOptions{FIELD(lr),
                              FIELD(max_iter),
                              FIELD(max_eval),
                              FIELD(tolerance_grad),
                              FIELD(tolerance_change),
                              FIELD(history_size),
                              FIELD(line_search_fn)};
constexpr std::tuple kState{
    FIELD(func_evals), FIELD(n_iter),         FIELD(t),        FIELD(prev_loss), FIELD(d),
    FIELD(H_diag),     FIELD(prev_flat_grad), FIELD(old_dirs), FIELD(old_stps),  FIELD(ro)};

Tensor inner(const Tensor& a, const Tensor& b) { return (a * b).sum(); }
double largest(const Tensor& vector) { return vector.abs().max().item<double>(); }

int64_t max_evaluations(const LBFGSOptions& options) {
  return options.max_eval().value_or(options.max_iter() + options.max_iter() / 4);
}

const OptimizerParamGroup& only_group(const Optimizer& optimizer) {
  const std::vector<OptimizerParamGroup>& groups = optimizer.param_groups();
  if (groups.size() != 1) fail(core::call_name(), "got {} groups, but takes one", groups.size());
  if (groups[0].params().empty()) fail(core::call_name(), "got no parameters");
  return groups[0];
}

// One call of step(). It sees all parameters as one vector.
class Descent {
 public:
  Descent(Optimizer& optimizer, const Optimizer::LossClosure& closure)
      : closure_(closure),
        parameters_(only_group(optimizer).params()),
        options_(options_of<LBFGSOptions>(only_group(optimizer))),
        state_(state_of<LBFGSParamState>(optimizer, parameters_[0])) {
    for (Tensor* each : {&state_.d(), &state_.prev_flat_grad(), &state_.H_diag()}) {
      if (each->defined()) *each = each->to(parameters_[0].device());
    }
    for (auto* list : {&state_.old_dirs(), &state_.old_stps(), &state_.ro()}) {
      for (Tensor& each : *list) each = each.to(parameters_[0].device());
    }
  }

  // Returns the loss at the start.
  Tensor run() {
    Tensor first_loss = call_closure();
    here_ = {.loss = first_loss.item<double>(), .gradient = flat_gradient()};
    for (int64_t left = options_.max_iter(); left > 0 && !is_level(); --left) {
      choose_direction();
      if (here_.slope > -options_.tolerance_change()) break;
      advance(/*is_last=*/left == 1);
      if (left == 1 || evaluations_ >= max_evaluations(options_) || has_stalled()) break;
    }
    return first_loss;
  }

 private:
  bool is_level() const { return largest(here_.gradient) <= options_.tolerance_grad(); }
  bool has_stalled() const {
    return largest(state_.d() * state_.t()) <= options_.tolerance_change() ||
           std::abs(here_.loss - state_.prev_loss()) < options_.tolerance_change();
  }

  void choose_direction() {
    const bool is_first = state_.n_iter()++ == 0;
    if (is_first) {
      state_.H_diag(here_.gradient.new_ones({}));
    } else {
      remember(state_.d() * state_.t(), here_.gradient - state_.prev_flat_grad());
    }
    state_.d(inverse_hessian_times(-here_.gradient));
    state_.prev_flat_grad(here_.gradient).prev_loss(here_.loss).t(options_.lr());
    if (is_first) state_.t() *= std::min(1.0, 1 / here_.gradient.abs().sum().item<double>());
    here_.distance = 0;
    here_.slope = inner(here_.gradient, state_.d()).item<double>();
  }

  void remember(const Tensor& move, const Tensor& change) {
    constexpr double kLeastCurvature = 1e-10;
    const Tensor curvature = inner(change, move);
    if (!(curvature.item<double>() > kLeastCurvature)) return;
    state_.old_dirs().push_back(change);
    state_.old_stps().push_back(move);
    state_.ro().push_back(curvature.reciprocal());
    for (auto* list : {&state_.old_dirs(), &state_.old_stps(), &state_.ro()}) {
      while (std::ssize(*list) > options_.history_size()) list->pop_front();
    }
    state_.H_diag(curvature / inner(change, change));
  }

  // The two-loop recursion.
  Tensor inverse_hessian_times(Tensor vector) const {
    const auto& changes = state_.old_dirs();
    const auto& moves = state_.old_stps();
    std::vector<Tensor> weights(moves.size());
    for (size_t i = moves.size(); i-- > 0;) {
      weights[i] = inner(moves[i], vector) * state_.ro()[i];
      vector = vector - changes[i] * weights[i];
    }
    vector = vector * state_.H_diag();
    for (size_t i = 0; i < moves.size(); ++i) {
      vector = vector + moves[i] * (weights[i] - inner(changes[i], vector) * state_.ro()[i]);
    }
    return vector;
  }

  void advance(bool is_last) {
    std::vector<Tensor> origin;
    origin.reserve(parameters_.size());
    for (const Tensor& parameter : parameters_) origin.push_back(parameter.clone());
    const auto probe = [&](double distance) {
      move_from(origin, distance);
      LinePoint point{.distance = distance, .loss = call_closure().item<double>()};
      point.gradient = flat_gradient();
      point.slope = inner(point.gradient, state_.d()).item<double>();
      return point;
    };
    if (options_.line_search_fn()) {
      constexpr double kLeastMove = 1e-9;
      here_ = search_line(probe, here_, state_.t(), kLeastMove / largest(state_.d()));
      state_.t(here_.distance);
    } else if (!is_last) {
      here_ = probe(state_.t());
      return;
    }
    move_from(origin, state_.t());
  }

  void move_from(const std::vector<Tensor>& origin, double distance) const {
    int64_t start = 0;
    for (size_t i = 0; i < origin.size(); start += origin[i++].numel()) {
      const Tensor part = state_.d().narrow(0, start, origin[i].numel()).view(origin[i].sizes());
      parameters_[i].copy_(origin[i] + part * distance);
    }
  }

  Tensor call_closure() {
    ++evaluations_;
    ++state_.func_evals();
    const core::CallOverride users_own({});
    return evaluate(closure_);
  }

  Tensor flat_gradient() const {
    std::vector<Tensor> parts;
    parts.reserve(parameters_.size());
    for (const Tensor& each : parameters_) {
      parts.push_back((each.grad().defined() ? each.grad() : zeros_like(each)).reshape({-1}));
    }
    return cat(parts);
  }

  const Optimizer::LossClosure& closure_;
  const std::vector<Tensor>& parameters_;
  const LBFGSOptions& options_;
  LBFGSParamState& state_;
  LinePoint here_;
  int64_t evaluations_ = 0;
};

}  // namespace

DEFINE_OPTIONS(LBFGSOptions, kOptions, LBFGSOptions())
DEFINE_FIELDS(LBFGSParamState, kState)
DEFINE_SAVE_AND_LOAD(LBFGS)

void LBFGSOptions::check() const {
  check_not_negative("history_size", static_cast<double>(history_size()));
  if (const std::string name = line_search_fn().value_or("strong_wolfe"); name != "strong_wolfe") {
    fail(core::call_name(), "line_search_fn is \"{}\", but the only one is \"strong_wolfe\"", name);
  }
}

void LBFGSParamState::check(const Tensor& parameter, TensorList group) const {
  int64_t size = 0;
  for (const Tensor& each : group) size += each.numel();
  const bool has_moved = d().defined() && prev_flat_grad().defined() && H_diag().defined();
  if (old_dirs().size() != ro().size() || old_stps().size() != ro().size() ||
      (n_iter() != 0 && !has_moved)) {
    fail(core::call_name(), "the archive's history of moves is incomplete");
  }
  detail::check_field("n_iter", n_iter(), {}, parameter);
  detail::check_field("func_evals", func_evals(), {}, parameter);
  detail::check_field("d", d(), size, parameter);
  detail::check_field("prev_flat_grad", prev_flat_grad(), size, parameter);
  for (size_t i = 0; i < ro().size(); ++i) {
    detail::check_field("old_dirs", old_dirs()[i], size, parameter);
    detail::check_field("old_stps", old_stps()[i], size, parameter);
    detail::check_field("ro", ro()[i], {}, parameter);
  }
}

LBFGS::LBFGS(const std::vector<OptimizerParamGroup>& param_groups, const LBFGSOptions& defaults)
    : Optimizer(param_groups, defaults.clone()) {
  TARRY_CALL("LBFGS");
  only_group(*this);
  for (OptimizerOptions* each : {defaults_.get(), &param_groups_[0].options()}) {
    auto& options = static_cast<LBFGSOptions&>(*each);
    options.max_eval(max_evaluations(options));
  }
}

Tensor LBFGS::step(LossClosure closure) {
  TARRY_CALL("LBFGS::step");
  if (!closure) fail(core::call_name(), "needs a closure that evaluates the loss");
  const NoGradGuard no_grad;
  Tensor loss = Descent(*this, closure).run();
  flush();
  return loss;
}

}  // namespace tarry::optim
