// Times one run of a plan, by callbacks on its streams.
#pragma once

#include <chrono>
#include <deque>
#include <functional>

#include "backend/device.h"
#include "ir/timeline.h"

namespace tarry::backend {

// Only the walk calls it, until the run is over. The run keeps it alive for the callbacks.
class Stopwatch {
 public:
  using Time = std::chrono::steady_clock::time_point;
  using Report = std::function<void(Time start, ir::Timeline timeline)>;

  Stopwatch(size_t steps, Report report) : report_(std::move(report)), steps_(steps) {}

  void begin_step(Stream& compute) { stamp(compute, steps_[next_step_].begin); }
  void end_step(Stream& compute) { stamp(compute, steps_[next_step_++].end); }

  // Gives the place in which the launch is to note its end.
  Time& begin_launch(Stream& stream, ir::NodeId point, std::vector<int32_t> slots);

  // Once all streams have finished their parts.
  void report() const;

 private:
  struct Interval {
    Time begin;
    Time end;
  };
  struct Launch {
    ir::NodeId point;
    std::vector<int32_t> slots;
    Interval interval = {};
  };

  static void stamp(Stream& stream, Time& time) {
    stream.then([&time] { time = Time::clock::now(); });
  }

  const Report report_;
  std::vector<Interval> steps_;
  size_t next_step_ = 0;
  std::deque<Launch> launches_;  // They do not move as it grows.
};

}  // namespace tarry::backend
