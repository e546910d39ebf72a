// Finds how far to move along a direction of descent: Nocedal and Wright, Numerical Optimization,
// algorithms 3.5 and 3.6, with PyTorch's constants.
#pragma once

#include <tarry/tensor.h>

namespace tarry::optim {

// The objective at one distance along the line.
struct LinePoint {
  double distance = 0;
  double loss = 0;
  double slope = 0;
  Tensor gradient = {};
};

// A point that meets the strong Wolfe conditions, or else the best that was found. The search ends
// once it has been narrowed to less than `resolution`.
LinePoint search_line(const std::function<LinePoint(double distance)>& probe,
                      const LinePoint& start, double first_distance, double resolution);

}  // namespace tarry::optim
