// Which cores each rank runs on.
#pragma once

#include <vector>

namespace tarry::launcher {

// The cores that this process may use, with the hardware threads of one physical core together.
std::vector<int> allowed_cores();

// An even, consecutive share of `cores`; or, when ranks outnumber them, one core in rotation.
std::vector<int> share_of(const std::vector<int>& cores, int rank, int ranks);

}  // namespace tarry::launcher
