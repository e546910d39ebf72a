// Philox4x32-10, from Salmon et al., "Parallel Random Numbers: As Easy as 1, 2, 3" (2011).
#pragma once

#include <cstdint>

namespace tarry::backend::cpu {

struct PhiloxWords {
  uint32_t w0, w1, w2, w3;
};

// The low half of `key` is the first key word.
[[gnu::always_inline]] constexpr PhiloxWords philox(PhiloxWords counter, uint64_t key) {
  auto [w0, w1, w2, w3] = counter;
  auto key0 = static_cast<uint32_t>(key);
  auto key1 = static_cast<uint32_t>(key >> 32);
#pragma GCC unroll 10
  for (int round = 0; round < 10; ++round, key0 += 0x9E3779B9U, key1 += 0xBB67AE85U) {
    const uint64_t first = uint64_t{0xD2511F53U} * w0;
    const uint64_t second = uint64_t{0xCD9E8D57U} * w2;
    w0 = static_cast<uint32_t>(second >> 32) ^ w1 ^ key0;
    w1 = static_cast<uint32_t>(second);
    w2 = static_cast<uint32_t>(first >> 32) ^ w3 ^ key1;
    w3 = static_cast<uint32_t>(first);
  }
  return {w0, w1, w2, w3};
}

}  // namespace tarry::backend::cpu
