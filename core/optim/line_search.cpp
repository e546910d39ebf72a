#include "core/optim/line_search.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tarry::optim {
namespace {

constexpr double kSufficientDecrease = 1e-4;
constexpr double kCurvature = 0.9;
constexpr int kMaxRetries = 25;

// Where in [least, most] the cubic through two points and their slopes is lowest.
double cubic_minimum(const LinePoint& a, const LinePoint& b, double least, double most) {
  const auto& [left, right] = a.distance <= b.distance ? std::tie(a, b) : std::tie(b, a);
  const double width = right.distance - left.distance;
  const double d1 = left.slope + right.slope - 3 * (right.loss - left.loss) / width;
  const double d2 = std::sqrt(d1 * d1 - left.slope * right.slope);
  const double lowest =
      right.distance - width * (right.slope + d2 - d1) / (right.slope - left.slope + 2 * d2);
  return std::isnan(lowest) ? (least + most) / 2 : std::min(std::max(lowest, least), most);
}

class Search {
 public:
  Search(const std::function<LinePoint(double)>& probe, const LinePoint& start, double resolution)
      : probe_(probe), start_(start), resolution_(resolution) {}

  // Goes further until an acceptable point must lie behind.
  LinePoint extend(double distance) {
    LinePoint previous = start_;
    LinePoint point = probe_(distance);
    for (; retries_ < kMaxRetries; ++retries_) {
      const bool has_risen = retries_ > 1 && point.loss >= previous.loss;
      if (falls_too_little(point) || has_risen) return narrow(previous, point);
      if (is_flat(point)) return point;
      if (point.slope >= 0) return narrow(previous, point);
      const double least = point.distance + 0.01 * (point.distance - previous.distance);
      const double next = cubic_minimum(previous, point, least, 10 * point.distance);
      previous = std::exchange(point, probe_(next));
    }
    return start_.loss <= point.loss ? start_ : point;
  }

 private:
  bool falls_too_little(const LinePoint& point) const {
    return point.loss > start_.loss + kSufficientDecrease * point.distance * start_.slope;
  }
  bool is_flat(const LinePoint& point) const {
    return std::abs(point.slope) <= -kCurvature * start_.slope;
  }

  LinePoint narrow(LinePoint low, LinePoint high) {
    for (;; ++retries_) {
      if (high.loss < low.loss) std::swap(low, high);
      if (retries_ >= kMaxRetries || std::abs(high.distance - low.distance) < resolution_) {
        return low;
      }
      LinePoint point = probe_(next_between(low, high));
      if (falls_too_little(point) || point.loss >= low.loss) {
        high = point;
        continue;
      }
      if (is_flat(point)) return point;
      if (point.slope * (high.distance - low.distance) >= 0) high = low;
      low = point;
    }
  }

  // A guess near an end gains little, so it is allowed only once in a row.
  double next_between(const LinePoint& a, const LinePoint& b) {
    const auto [least, most] = std::minmax(a.distance, b.distance);
    const double guess = cubic_minimum(a, b, least, most);
    const double margin = 0.1 * (most - least);
    const double inside = std::clamp(guess, least + margin, most - margin);
    was_near_end_ = guess != inside && !was_near_end_ && guess > least && guess < most;
    return was_near_end_ ? guess : inside;
  }

  const std::function<LinePoint(double)>& probe_;
  const LinePoint& start_;
  const double resolution_;
  int retries_ = 0;
  bool was_near_end_ = false;
};

}  // namespace

LinePoint search_line(const std::function<LinePoint(double)>& probe, const LinePoint& start,
                      double first_distance, double resolution) {
  return Search(probe, start, resolution).extend(first_distance);
}

}  // namespace tarry::optim
