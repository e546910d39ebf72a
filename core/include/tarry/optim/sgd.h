// Stochastic gradient descent.
//
//   optim::SGD optimizer(model->parameters(), optim::SGDOptions(0.1).momentum(0.9));
#pragma once

#include <tarry/optim/optimizer.h>

namespace tarry::optim {

// A momentum or weight decay of zero leaves that term out, so turning one on compiles one new plan.
struct SGDOptions : OptimizerCloneableOptions<SGDOptions> {
  SGDOptions(double lr) : lr_(lr) {}
  void inherit(const OptimizerOptions& defaults) override;
  void check() const override;
  TARRY_OPTIM_FIELDS(SGDOptions)

  TARRY_ARG(double, lr);
  TARRY_ARG(double, momentum) = 0;
  TARRY_ARG(double, dampening) = 0;
  TARRY_ARG(double, weight_decay) = 0;
  TARRY_ARG(bool, nesterov) = false;
};

struct SGDParamState : OptimizerCloneableParamState<SGDParamState> {
  void check(const Tensor& parameter, TensorList group) const override;
  TARRY_OPTIM_FIELDS(SGDParamState)

  TARRY_ARG(Tensor, momentum_buffer);
};

class SGD : public Optimizer {
 public:
  SGD(const std::vector<OptimizerParamGroup>& param_groups, const SGDOptions& defaults)
      : Optimizer(param_groups, defaults.clone()) {}
  SGD(std::vector<Tensor> params, const SGDOptions& defaults)
      : SGD({OptimizerParamGroup(std::move(params))}, defaults) {}

  Tensor step(LossClosure closure = nullptr) override;
  void save(serialize::OutputArchive& archive) const override;
  void load(serialize::InputArchive& archive) override;
};

}  // namespace tarry::optim
