// Host memory, straight from the system. The runtime does the pooling.
#pragma once

#include <cstddef>

namespace tarry::backend::cpu {

inline constexpr size_t kCacheLine = 64;

// Aligned to a cache line. Throws when memory runs out.
std::byte* allocate_memory(size_t bytes);
void free_memory(std::byte* memory, size_t bytes) noexcept;

}  // namespace tarry::backend::cpu
