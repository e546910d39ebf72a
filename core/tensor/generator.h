// The way from a Generator to the operands of a random primitive.
#pragma once

#include <tarry/generator.h>

namespace tarry::core {

// A place in a Philox stream.
struct StreamPosition {
  uint64_t seed = 0;
  uint64_t offset = 0;

  bool operator==(const StreamPosition&) const = default;
};

// Takes the next `count` numbers of `generator`, or else of the default one for `device`.
StreamPosition reserve_numbers(const OptionalGenerator& generator, DeviceType device,
                               uint64_t count);

// Where the default generators are.
struct RandomState {
  StreamPosition cpu;
  std::optional<StreamPosition> gpu;  // If it has a stream of its own.

  bool operator==(const RandomState&) const = default;
};

RandomState random_state();
void set_random_state(const RandomState& state);

}  // namespace tarry::core
