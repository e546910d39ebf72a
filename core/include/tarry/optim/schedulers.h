// Schedulers set an optimizer's learning rates, which compiles no new plan. The optimizer must
// outlive them.
//
//   optim::StepLR scheduler(optimizer, /*step_size=*/30, /*gamma=*/0.1);
//   for (int epoch = 0; epoch < 90; ++epoch) train(optimizer), scheduler.step();
#pragma once

#include <tarry/optim/optimizer.h>

namespace tarry::optim {

class LRScheduler {
 public:
  LRScheduler(Optimizer& optimizer) : optimizer_(optimizer) {}
  virtual ~LRScheduler() = default;

  void step();

 protected:
  // The new rate of each group.
  virtual std::vector<double> get_lrs() = 0;
  std::vector<double> get_current_lrs() const;

  unsigned step_count_ = 0;  // The steps before this one.

 private:
  Optimizer& optimizer_;
};

// Multiplies the rates by `gamma` after every `step_size` steps. As in LibTorch, and unlike in
// Python, the first change comes with the call after that many.
class StepLR : public LRScheduler {
 public:
  StepLR(Optimizer& optimizer, unsigned step_size, double gamma = 0.1);

 private:
  std::vector<double> get_lrs() override;

  unsigned step_size_;
  double gamma_;
};

// Multiplies the rates by `factor` once a metric has failed to improve more than `patience` times
// in a row.
class ReduceLROnPlateauScheduler {
 public:
  enum SchedulerMode : uint8_t { min, max };
  enum ThresholdMode : uint8_t { rel, abs };

  // An improvement must beat the best so far by `threshold`. The `cooldown` steps after a change do
  // not count. `min_lr` has a floor for each group, and a change below `eps` is not made.
  ReduceLROnPlateauScheduler(Optimizer& optimizer, SchedulerMode mode = min, float factor = 0.1F,
                             int patience = 10, double threshold = 1e-4,
                             ThresholdMode threshold_mode = rel, int cooldown = 0,
                             std::vector<float> min_lr = {}, double eps = 1e-8,
                             bool verbose = false);
  virtual ~ReduceLROnPlateauScheduler() = default;

  void step(float metric);

 private:
  bool is_improvement(float metric) const;
  void reduce();

  Optimizer& optimizer_;
  SchedulerMode mode_;
  float factor_;
  int patience_;
  double threshold_;
  ThresholdMode threshold_mode_;
  int cooldown_;
  std::vector<float> floors_;
  double eps_;
  bool verbose_;

  float best_;
  int steps_ = 0;
  int bad_steps_ = 0;
  int cooldown_left_ = 0;
};

}  // namespace tarry::optim
