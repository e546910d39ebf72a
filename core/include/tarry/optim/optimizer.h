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

namespace tarry::serialize {
class InputArchive;
class OutputArchive;
}  // namespace tarry::serialize

// The members that the built-in options and states derive from a list of their fields.
#define TARRY_OPTIM_FIELDS(Type)                                             \
  void serialize(::tarry::serialize::InputArchive& archive) override;        \
  void serialize(::tarry::serialize::OutputArchive& archive) const override; \
  bool operator==(const Type& other) const;                                  \
  bool operator!=(const Type& other) const { return !(*this == other); }

namespace tarry::optim {

// Options of your own need get_lr() and set_lr() only for a scheduler, and serialize() only for an
// archive. Those here throw.
class OptimizerOptions {
 public:
  virtual ~OptimizerOptions() = default;
  virtual std::unique_ptr<OptimizerOptions> clone() const = 0;
  virtual double get_lr() const;
  virtual void set_lr(double lr);
  virtual void serialize(serialize::InputArchive& archive);
  virtual void serialize(serialize::OutputArchive& archive) const;

  // An optimizer calls these on each group that it is given.
  // As in LibTorch, a field that still has its initial value takes the one in `defaults`. To keep
  // such a value, set it on param_groups() afterwards.
  virtual void inherit(const OptimizerOptions& /*defaults*/) {}
  // Throws if a field is out of range.
  virtual void check() const {}
};

// What an optimizer remembers about one parameter.
class OptimizerParamState {
 public:
  virtual ~OptimizerParamState() = default;
  // These throw unless they are overridden.
  virtual std::unique_ptr<OptimizerParamState> clone() const;
  virtual void serialize(serialize::InputArchive& archive);
  virtual void serialize(serialize::OutputArchive& archive) const;

  // Throws if what has been loaded cannot be the state of a parameter in this group.
  virtual void check(const Tensor& /*parameter*/, TensorList /*group*/) const {}
};

namespace detail {

template <typename Options, typename = void>
inline constexpr bool kHasLr = false;
template <typename Options>
inline constexpr bool kHasLr<Options, std::void_t<decltype(std::declval<Options&>().lr(1.0))>> =
    true;

}  // namespace detail

// NOLINTBEGIN(bugprone-crtp-constructor-accessibility): they are public in LibTorch.

// It has get_lr() and set_lr() too if Derived has TARRY_ARG(double, lr).
template <typename Derived>
class OptimizerCloneableOptions : public OptimizerOptions {
 public:
  std::unique_ptr<OptimizerOptions> clone() const override {
    return std::make_unique<Derived>(static_cast<const Derived&>(*this));
  }
  double get_lr() const override {
    if constexpr (detail::kHasLr<Derived>) {
      return static_cast<const Derived&>(*this).lr();
    } else {
      return OptimizerOptions::get_lr();
    }
  }
  void set_lr(double lr) override {
    if constexpr (detail::kHasLr<Derived>) {
      static_cast<Derived&>(*this).lr(lr);
    } else {
      OptimizerOptions::set_lr(lr);
    }
  }
};

template <typename Derived>
class OptimizerCloneableParamState : public OptimizerParamState {
 public:
  std::unique_ptr<OptimizerParamState> clone() const override {
    return std::make_unique<Derived>(static_cast<const Derived&>(*this));
  }
};

// NOLINTEND(bugprone-crtp-constructor-accessibility)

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
  Optimizer(std::vector<Tensor> parameters, std::unique_ptr<OptimizerOptions> defaults)
      : Optimizer({OptimizerParamGroup(std::move(parameters))}, std::move(defaults)) {}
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

  // The first group's parameters, and the number in all groups.
  std::vector<Tensor>& parameters();
  const std::vector<Tensor>& parameters() const;
  void add_parameters(const std::vector<Tensor>& parameters);
  size_t size() const;

  // The groups' options and the parameters' states, which go by their places in the groups. An
  // archive that does not fit throws, and leaves the optimizer as it was. An optimizer of your own
  // keeps nothing unless it overrides these, which it may do with serialize() below.
  virtual void save(serialize::OutputArchive& /*archive*/) const {}
  virtual void load(serialize::InputArchive& /*archive*/) {}

 protected:
  std::vector<OptimizerParamGroup> param_groups_;
  State state_;
  std::unique_ptr<OptimizerOptions> defaults_;
};

serialize::OutputArchive& operator<<(serialize::OutputArchive& archive, const Optimizer& optimizer);
serialize::InputArchive& operator>>(serialize::InputArchive& archive, Optimizer& optimizer);

namespace detail {

void save(serialize::OutputArchive& archive, const Optimizer& optimizer);
void load(serialize::InputArchive& archive, Optimizer& optimizer, const OptimizerParamState& blank);

}  // namespace detail

template <typename ParamState, typename Options>
void serialize(serialize::OutputArchive& archive, const Optimizer& optimizer) {
  detail::save(archive, optimizer);
}

template <typename ParamState, typename Options>
void serialize(serialize::InputArchive& archive, Optimizer& optimizer) {
  detail::load(archive, optimizer, ParamState());
}

}  // namespace tarry::optim
