// Ranks that know nothing from their launcher, and meet through a store.
#pragma once

#include <tarry/c10d.h>

#include "tests/support/tensors.h"

namespace c10d {

namespace test = tarry::test;
using test::rank;

// Comes before any use of Tarry. rank() still works afterwards.
inline void forget_launcher() {
  for (const char* name :
       {"WORLD_SIZE", "LOCAL_WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT", "TARRY_JOB"}) {
    unsetenv(name);
  }
}

inline std::shared_ptr<Store> shared_store() {
  return std::make_shared<FileStore>(test::shared_file("store"), -1);
}

inline ProcessGroupGloo whole_group() {
  const int size = test::world_size();
  forget_launcher();
  return {shared_store(), rank(), size};
}

}  // namespace c10d
