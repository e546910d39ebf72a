#include "backend/runtime/dump/stopwatch.h"

namespace tarry::backend {

Stopwatch::Time& Stopwatch::begin_launch(Stream& stream, ir::NodeId point,
                                         std::vector<int32_t> slots) {
  Interval& interval = launches_.emplace_back(Launch{point, std::move(slots)}).interval;
  stamp(stream, interval.begin);
  return interval.end;
}

void Stopwatch::report() const {
  if (steps_.empty()) return;
  const Time start = steps_.front().begin;
  const auto span_of = [&](const Interval& interval) {
    using Seconds = std::chrono::duration<double>;
    return ir::Span{Seconds(interval.begin - start).count(), Seconds(interval.end - start).count()};
  };
  ir::Timeline timeline;
  timeline.steps.reserve(steps_.size());
  for (const Interval& step : steps_) timeline.steps.push_back(span_of(step));
  for (const Launch& launch : launches_) {
    timeline.launches.push_back({launch.point, launch.slots, span_of(launch.interval)});
  }
  report_(start, std::move(timeline));
}

}  // namespace tarry::backend
