// What all optimizers share: parameters in groups, each group with options that may change between
// steps. A new learning rate compiles no new plan.
//
//   for (auto& group : optimizer.param_groups()) group.options().set_lr(schedule(step));
//   optimizer.step();
#pragma once

#include <functional>
#include <memory>
#include <unordered_map>
#include <vector>

#include <tarry/arg.h>
#include <tarry/tensor.h>

namespace tarry::optim {

class OptimizerOptions {
 public:
  virtual ~OptimizerOptions() = default;
  virtual std::unique_ptr<OptimizerOptions> clone() const = 0;
  virtual double get_lr() const = 0;
  virtual void set_lr(double lr) = 0;

  // An optimizer calls these on each group that it is given.
  // As in LibTorch, a field that still has its initial value takes the one in `defaults`. To keep
  // such a value, set it on param_groups() afterwards.
  virtual void inherit(const OptimizerOptions& /*defaults*/) {}
  // Throws if a field is out of range.
  virtual void check() const {}
};

// The base of an options struct that has TARRY_ARG(double, lr).
template <typename Derived>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): it is public in LibTorch.
class OptimizerCloneableOptions : public OptimizerOptions {
 public:
  std::unique_ptr<OptimizerOptions> clone() const override {
    return std::make_unique<Derived>(static_cast<const Derived&>(*this));
  }
  double get_lr() const override { return static_cast<const Derived&>(*this).lr(); }
  void set_lr(double lr) override { static_cast<Derived&>(*this).lr(lr); }
};

// What an optimizer remembers about one parameter.
class OptimizerParamState {
 public:
  virtual ~OptimizerParamState() = default;
};

class OptimizerParamGroup {
 public:
  // A group without options takes the optimizer's defaults.
  OptimizerParamGroup(std::vector<Tensor> params, std::unique_ptr<OptimizerOptions> options = {})
      : params_(std::move(params)), options_(std::move(options)) {}
  OptimizerParamGroup(const OptimizerParamGroup& other)
      : params_(other.params_), options_(other.has_options() ? other.options_->clone() : nullptr) {}
  OptimizerParamGroup(OptimizerParamGroup&&) = default;
  OptimizerParamGroup& operator=(OptimizerParamGroup&&) = default;

  std::vector<Tensor>& params() { return params_; }
  const std::vector<Tensor>& params() const { return params_; }
  bool has_options() const { return options_ != nullptr; }
  OptimizerOptions& options() { return required_options(); }
  const OptimizerOptions& options() const { return required_options(); }
  void set_options(std::unique_ptr<OptimizerOptions> options) { options_ = std::move(options); }

 private:
  OptimizerOptions& required_options() const;

  std::vector<Tensor> params_;
  std::unique_ptr<OptimizerOptions> options_;
};

class Optimizer {
 public:
  using LossClosure = std::function<Tensor()>;
  // Keyed by Tensor::unsafeGetTensorImpl().
  using State = std::unordered_map<const void*, std::unique_ptr<OptimizerParamState>>;

  Optimizer(const std::vector<OptimizerParamGroup>& param_groups,
            std::unique_ptr<OptimizerOptions> defaults);
  Optimizer(Optimizer&&) = default;
  Optimizer& operator=(Optimizer&&) = default;
  virtual ~Optimizer() = default;

  // Calls `closure`, if any, and returns its loss. Then updates each parameter that has a gradient,
  // and flushes.
  virtual Tensor step(LossClosure closure = nullptr) = 0;
  void zero_grad(bool set_to_none = true);

  // Parameters must be leaves, each in one group only. One that a group lists twice is kept once.
  void add_param_group(const OptimizerParamGroup& param_group);
  std::vector<OptimizerParamGroup>& param_groups() { return param_groups_; }
  const std::vector<OptimizerParamGroup>& param_groups() const { return param_groups_; }
  OptimizerOptions& defaults() { return *defaults_; }
  const OptimizerOptions& defaults() const { return *defaults_; }
  State& state() { return state_; }
  const State& state() const { return state_; }

 protected:
  std::vector<OptimizerParamGroup> param_groups_;
  State state_;
  std::unique_ptr<OptimizerOptions> defaults_;
};

}  // namespace tarry::optim
