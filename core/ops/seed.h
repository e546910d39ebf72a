// Randomness for the host's own use, which follows from manual_seed() as a tensor's does.
#pragma once

#include <cstdint>
#include <utility>

namespace tarry::core {

// The generator's seed and a place in its stream that nothing else will get. It records nothing.
std::pair<uint64_t, uint64_t> fresh_seed();

}  // namespace tarry::core
