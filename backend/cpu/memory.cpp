#include "backend/cpu/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <new>

#include "ir/fail.h"

namespace tarry::backend::cpu {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

size_t whole_pages(size_t bytes) {
  static const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  return (bytes + page - 1) / page * page;
}

// Huge pages back only aligned ranges, so this maps too much and trims both ends.
void* map_huge(size_t bytes) {
  if (bytes > PTRDIFF_MAX) return nullptr;
  const size_t length = whole_pages(bytes);
  void* mapping =
      mmap(nullptr, length + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;

  const size_t head = -reinterpret_cast<uintptr_t>(mapping) % kHugePage;
  std::byte* memory = static_cast<std::byte*>(mapping) + head;
  if (head > 0) munmap(mapping, head);
  munmap(memory + length, kHugePage - head);
  madvise(memory, length, MADV_HUGEPAGE);
  return memory;
}

}  // namespace

std::byte* allocate_memory(size_t bytes) {
  void* memory = bytes >= kHugePage
                     ? map_huge(bytes)
                     : ::operator new (bytes, std::align_val_t{kCacheLine}, std::nothrow);
  if (memory == nullptr) {
    fail("allocate", "out of memory: the system refused {} bytes ({:.1f} GiB)", bytes,
         static_cast<double>(bytes) / 0x1p30);
  }
  return static_cast<std::byte*>(memory);
}

void free_memory(std::byte* memory, size_t bytes) noexcept {
  if (bytes >= kHugePage) {
    munmap(memory, whole_pages(bytes));
  } else {
    ::operator delete (memory, std::align_val_t{kCacheLine});
  }
}

}  // namespace tarry::backend::cpu
