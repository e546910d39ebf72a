// Adam, whose weight decay is a term of the gradient.
//
//   optim::Adam optimizer(model->parameters(), optim::AdamOptions(2e-4).betas({0.5, 0.999}));
#pragma once

#include <tuple>

#include <tarry/optim/optimizer.h>

namespace tarry::optim {

struct AdamOptions : OptimizerCloneableOptions<AdamOptions> {
  using betas_t = std::tuple<double, double>;

  AdamOptions(double lr = 1e-3) : lr_(lr) {}
  void inherit(const OptimizerOptions& defaults) override;
  void check() const override;
  TARRY_OPTIM_FIELDS(AdamOptions)

  TARRY_ARG(double, lr);
  TARRY_ARG(betas_t, betas) = {0.9, 0.999};
  TARRY_ARG(double, eps) = 1e-8;
  TARRY_ARG(double, weight_decay) = 0;
  // Divide by the largest second moment so far, and not the present one.
  TARRY_ARG(bool, amsgrad) = false;
};

struct AdamParamState : OptimizerCloneableParamState<AdamParamState> {
  void check(const Tensor& parameter, TensorList group) const override;
  TARRY_OPTIM_FIELDS(AdamParamState)

  TARRY_ARG(int64_t, step) = 0;
  TARRY_ARG(Tensor, exp_avg);
  TARRY_ARG(Tensor, exp_avg_sq);
  TARRY_ARG(Tensor, max_exp_avg_sq);
};

class Adam : public Optimizer {
 public:
  explicit Adam(const std::vector<OptimizerParamGroup>& param_groups,
                const AdamOptions& defaults = {})
      : Optimizer(param_groups, defaults.clone()) {}
  explicit Adam(std::vector<Tensor> params, const AdamOptions& defaults = {})
      : Adam({OptimizerParamGroup(std::move(params))}, defaults) {}

  Tensor step(LossClosure closure = nullptr) override;
  void save(serialize::OutputArchive& archive) const override;
  void load(serialize::InputArchive& archive) override;
};

}  // namespace tarry::optim
