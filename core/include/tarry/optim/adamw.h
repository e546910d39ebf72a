// Adam with decoupled weight decay.
//
//   optim::AdamW optimizer(model->parameters(),
//                          optim::AdamWOptions(3e-4).betas({0.9, 0.95}).weight_decay(0.1));
#pragma once

#include <tuple>

#include <tarry/optim/optimizer.h>

namespace tarry::optim {

struct AdamWOptions : OptimizerCloneableOptions<AdamWOptions> {
  using betas_t = std::tuple<double, double>;

  AdamWOptions(double lr = 1e-3) : lr_(lr) {}
  void inherit(const OptimizerOptions& defaults) override;
  void check() const override;
  TARRY_OPTIM_FIELDS(AdamWOptions)

  TARRY_ARG(double, lr);
  TARRY_ARG(betas_t, betas) = {0.9, 0.999};
  TARRY_ARG(double, eps) = 1e-8;
  TARRY_ARG(double, weight_decay) = 1e-2;
  // Divide by the largest second moment so far, and not the present one.
  TARRY_ARG(bool, amsgrad) = false;
};

struct AdamWParamState : OptimizerCloneableParamState<AdamWParamState> {
  void check(const Tensor& parameter, TensorList group) const override;
  TARRY_OPTIM_FIELDS(AdamWParamState)

  TARRY_ARG(int64_t, step) = 0;
  TARRY_ARG(Tensor, exp_avg);
  TARRY_ARG(Tensor, exp_avg_sq);
  TARRY_ARG(Tensor, max_exp_avg_sq);
};

class AdamW : public Optimizer {
 public:
  explicit AdamW(const std::vector<OptimizerParamGroup>& param_groups,
                 const AdamWOptions& defaults = {})
      : Optimizer(param_groups, defaults.clone()) {}
  explicit AdamW(std::vector<Tensor> params, const AdamWOptions& defaults = {})
      : AdamW({OptimizerParamGroup(std::move(params))}, defaults) {}

  Tensor step(LossClosure closure = nullptr) override;
  void save(serialize::OutputArchive& archive) const override;
  void load(serialize::InputArchive& archive) override;
};

}  // namespace tarry::optim
