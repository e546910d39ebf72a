// Adagrad, which divides each gradient by the root of the sum of its squares so far.
//
//   optim::Adagrad optimizer(model->parameters(), optim::AdagradOptions(0.1).lr_decay(1e-3));
#pragma once

#include <tarry/optim/optimizer.h>

namespace tarry::optim {

struct AdagradOptions : OptimizerCloneableOptions<AdagradOptions> {
  AdagradOptions(double lr = 1e-2) : lr_(lr) {}
  void inherit(const OptimizerOptions& defaults) override;
  void check() const override;
  TARRY_OPTIM_FIELDS(AdagradOptions)

  TARRY_ARG(double, lr);
  TARRY_ARG(double, lr_decay) = 0;
  TARRY_ARG(double, weight_decay) = 0;
  // As in LibTorch, the constructor's groups all start from the value in its `defaults`.
  TARRY_ARG(double, initial_accumulator_value) = 0;
  TARRY_ARG(double, eps) = 1e-10;
};

struct AdagradParamState : OptimizerCloneableParamState<AdagradParamState> {
  void check(const Tensor& parameter, TensorList group) const override;
  TARRY_OPTIM_FIELDS(AdagradParamState)

  TARRY_ARG(Tensor, sum);
  TARRY_ARG(int64_t, step) = 0;
};

class Adagrad : public Optimizer {
 public:
  explicit Adagrad(const std::vector<OptimizerParamGroup>& param_groups,
                   const AdagradOptions& defaults = {});
  explicit Adagrad(std::vector<Tensor> params, const AdagradOptions& defaults = {})
      : Adagrad({OptimizerParamGroup(std::move(params))}, defaults) {}

  Tensor step(LossClosure closure = nullptr) override;
  void save(serialize::OutputArchive& archive) const override;
  void load(serialize::InputArchive& archive) override;
};

}  // namespace tarry::optim
