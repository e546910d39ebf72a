#include <tarry/optim/schedulers.h>

#include <iostream>
#include <limits>

#include "ir/fail.h"

namespace tarry::optim {

void LRScheduler::step() {
  const std::vector<double> rates = get_lrs();
  std::vector<OptimizerParamGroup>& groups = optimizer_.param_groups();
  if (rates.size() != groups.size()) {
    fail("LRScheduler::step", "get_lrs() gave {} rates for {} groups", rates.size(), groups.size());
  }
  for (size_t i = 0; i < groups.size(); ++i) groups[i].options().set_lr(rates[i]);
  ++step_count_;
}

std::vector<double> LRScheduler::get_current_lrs() const {
  std::vector<double> rates;
  for (const auto& group : optimizer_.param_groups()) rates.push_back(group.options().get_lr());
  return rates;
}

StepLR::StepLR(Optimizer& optimizer, unsigned step_size, double gamma)
    : LRScheduler(optimizer), step_size_(step_size), gamma_(gamma) {
  if (step_size == 0) fail("StepLR", "step_size is 0, but must be at least 1");
}

std::vector<double> StepLR::get_lrs() {
  std::vector<double> rates = get_current_lrs();
  if (step_count_ > 0 && step_count_ % step_size_ == 0) {
    for (double& rate : rates) rate *= gamma_;
  }
  return rates;
}

ReduceLROnPlateauScheduler::ReduceLROnPlateauScheduler(Optimizer& optimizer, SchedulerMode mode,
                                                       float factor, int patience, double threshold,
                                                       ThresholdMode threshold_mode, int cooldown,
                                                       std::vector<float> min_lr, double eps,
                                                       bool verbose)
    : optimizer_(optimizer),
      mode_(mode),
      factor_(factor),
      patience_(patience),
      threshold_(threshold),
      threshold_mode_(threshold_mode),
      cooldown_(cooldown),
      floors_(std::move(min_lr)),
      eps_(eps),
      verbose_(verbose),
      best_(mode == min ? std::numeric_limits<float>::max()
                        : std::numeric_limits<float>::lowest()) {
  const size_t groups = optimizer.param_groups().size();
  if (!floors_.empty() && floors_.size() < groups) {
    fail("ReduceLROnPlateauScheduler", "min_lr has {} rates for {} groups", floors_.size(), groups);
  }
}

void ReduceLROnPlateauScheduler::step(float metric) {
  ++steps_;
  ++bad_steps_;
  if (is_improvement(metric)) {
    best_ = metric;
    bad_steps_ = 0;
  }
  if (cooldown_left_ > 0) {
    --cooldown_left_;
    bad_steps_ = 0;
  }
  if (bad_steps_ > patience_) {
    reduce();
    cooldown_left_ = cooldown_;
    bad_steps_ = 0;
  }
}

bool ReduceLROnPlateauScheduler::is_improvement(float metric) const {
  const double margin = threshold_mode_ == rel ? best_ * threshold_ : threshold_;
  return mode_ == min ? metric < best_ - margin : metric > best_ + margin;
}

void ReduceLROnPlateauScheduler::reduce() {
  std::vector<OptimizerParamGroup>& groups = optimizer_.param_groups();
  for (size_t i = 0; i < groups.size(); ++i) {
    OptimizerOptions& options = groups[i].options();
    const double floor = i < floors_.size() ? floors_[i] : 0;
    const double rate = std::max(options.get_lr() * factor_, floor);
    if (options.get_lr() - rate <= eps_) continue;
    options.set_lr(rate);
    if (!verbose_) continue;
    // Programs' logs keep the line that they have with LibTorch.
    std::cout << fmt::format("Epoch {}: reducing learning rate of group {} to {:.4g}\n", steps_, i,
                             rate);
  }
}

}  // namespace tarry::optim
