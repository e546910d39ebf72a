// RMSprop, which divides each gradient by the root of a running mean of its squares.
//
//   optim::RMSprop optimizer(model->parameters(), optim::RMSpropOptions(1e-3).momentum(0.9));
#pragma once

#include <tarry/optim/optimizer.h>

namespace tarry::optim {

struct RMSpropOptions : OptimizerCloneableOptions<RMSpropOptions> {
  RMSpropOptions(double lr = 1e-2) : lr_(lr) {}
  void inherit(const OptimizerOptions& defaults) override;
  void check() const override;
  TARRY_OPTIM_FIELDS(RMSpropOptions)

  TARRY_ARG(double, lr);
  // How much of the running means is kept at each step.
  TARRY_ARG(double, alpha) = 0.99;
  TARRY_ARG(double, eps) = 1e-8;
  TARRY_ARG(double, weight_decay) = 0;
  TARRY_ARG(double, momentum) = 0;
  // Divide by the gradient's running deviation instead.
  TARRY_ARG(bool, centered) = false;
};

struct RMSpropParamState : OptimizerCloneableParamState<RMSpropParamState> {
  void check(const Tensor& parameter, TensorList group) const override;
  TARRY_OPTIM_FIELDS(RMSpropParamState)

  TARRY_ARG(int64_t, step) = 0;
  TARRY_ARG(Tensor, square_avg);
  TARRY_ARG(Tensor, momentum_buffer);
  TARRY_ARG(Tensor, grad_avg);
};

class RMSprop : public Optimizer {
 public:
  explicit RMSprop(const std::vector<OptimizerParamGroup>& param_groups,
                   const RMSpropOptions& defaults = {})
      : Optimizer(param_groups, defaults.clone()) {}
  explicit RMSprop(std::vector<Tensor> params, const RMSpropOptions& defaults = {})
      : RMSprop({OptimizerParamGroup(std::move(params))}, defaults) {}

  Tensor step(LossClosure closure = nullptr) override;
  void save(serialize::OutputArchive& archive) const override;
  void load(serialize::InputArchive& archive) override;
};

}  // namespace tarry::optim
