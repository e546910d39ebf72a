// Limited-memory BFGS. A step evaluates its closure many times, and reads each loss.
//
//   optim::LBFGS optimizer(model->parameters(),
//   optim::LBFGSOptions().line_search_fn("strong_wolfe")); optimizer.step([&] { return
//   optimizer.zero_grad(), loss_after_backward(); });
#pragma once

#include <deque>
#include <string>

#include <tarry/optim/optimizer.h>

namespace tarry::optim {

struct LBFGSOptions : OptimizerCloneableOptions<LBFGSOptions> {
  LBFGSOptions(double lr = 1) : lr_(lr) {}
  void inherit(const OptimizerOptions& defaults) override;
  void check() const override;
  TARRY_OPTIM_FIELDS(LBFGSOptions)

  TARRY_ARG(double, lr);
  // Limits for one step. By default, max_eval is a quarter above max_iter.
  TARRY_ARG(int64_t, max_iter) = 20;
  TARRY_ARG(std::optional<int64_t>, max_eval);
  TARRY_ARG(double, tolerance_grad) = 1e-7;
  TARRY_ARG(double, tolerance_change) = 1e-9;
  TARRY_ARG(int64_t, history_size) = 100;
  // None, or "strong_wolfe".
  TARRY_ARG(std::optional<std::string>, line_search_fn);
};

struct LBFGSParamState : OptimizerCloneableParamState<LBFGSParamState> {
  void check(const Tensor& parameter, TensorList group) const override;
  TARRY_OPTIM_FIELDS(LBFGSParamState)

  TARRY_ARG(int64_t, func_evals) = 0;
  TARRY_ARG(int64_t, n_iter) = 0;
  // The length and the direction of the last move.
  TARRY_ARG(double, t) = 0;
  TARRY_ARG(Tensor, d);
  TARRY_ARG(double, prev_loss) = 0;
  TARRY_ARG(Tensor, prev_flat_grad);
  TARRY_ARG(Tensor, H_diag);
  // For each remembered move: the change in the gradient, the move, and 1 / their product.
  TARRY_ARG(std::deque<Tensor>, old_dirs);
  TARRY_ARG(std::deque<Tensor>, old_stps);
  TARRY_ARG(std::deque<Tensor>, ro);
};

// It takes one group, whose first parameter holds the state.
class LBFGS : public Optimizer {
 public:
  explicit LBFGS(const std::vector<OptimizerParamGroup>& param_groups,
                 const LBFGSOptions& defaults = {});
  explicit LBFGS(std::vector<Tensor> params, const LBFGSOptions& defaults = {})
      : LBFGS({OptimizerParamGroup(std::move(params))}, defaults) {}

  Tensor step(LossClosure closure) override;
  void save(serialize::OutputArchive& archive) const override;
  void load(serialize::InputArchive& archive) override;
};

}  // namespace tarry::optim
