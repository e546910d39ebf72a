// A data loader's workers run in another order on each rank, so their collectives would not pair
// up.
#pragma once

namespace tarry::core {

inline thread_local bool is_loader_worker = false;

}  // namespace tarry::core
