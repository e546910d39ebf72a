// One thread's accesses are a grid's width apart, and only all threads together make up ranges. So
// the hooks set a bit for each byte, and the bits become ranges when the kernel ends.
#include "tests/stand_ins/emulator/hooks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <memory>

#include "tests/stand_ins/emulator/grid.h"
#include "tests/stand_ins/emulator/memory.h"

extern StandInPlace stand_in_place;

namespace tarry::stand_in {
namespace {

constexpr size_t kWordBits = 64;

// For reads and for writes.
using PageBits = std::array<std::array<uint64_t, kPageBytes / kWordBits>, 2>;

struct Footprint {
  std::vector<size_t> pages;
  std::vector<std::unique_ptr<PageBits>> bits;  // One for each of `pages`, and then spares.
};

// Plain globals, since every load and store of every kernel reads them.
KernelMemory kernel_memory;
const char* space = nullptr;
PageBits** bits_of_page = nullptr;
Footprint* footprint = nullptr;

size_t distance(const void* from, const void* to) {
  return reinterpret_cast<uintptr_t>(to) - reinterpret_cast<uintptr_t>(from);
}

bool holds(std::span<const char> range, const Access& access) {
  const size_t offset = distance(range.data(), access.data);
  return offset < range.size() && access.bytes <= range.size() - offset;
}

[[noreturn]] void report_stray(const Access& access) {
  kernel_breach("goes outside live memory: it " + describe(access));
}

// Checks only that the access will not fault. Exact bounds are checked on the ranges.
PageBits& touch_page(size_t page, const Access& access) {
  if (bits_of_page[page] == nullptr) {
    if (!find_allocation(access.data, access.bytes)) report_stray(access);
    if (footprint->bits.size() == footprint->pages.size()) {
      footprint->bits.push_back(std::make_unique<PageBits>());
    }
    bits_of_page[page] = footprint->bits[footprint->pages.size()].get();
    footprint->pages.push_back(page);
  }
  return *bits_of_page[page];
}

// The bytes must lie within one word's worth.
void mark(PageBits& bits, size_t offset, size_t bytes, bool writes) {
  const uint64_t ones = ~uint64_t{0} >> (kWordBits - bytes);
  bits[writes][offset % kPageBytes / kWordBits] |= ones << offset % kWordBits;
}

[[gnu::noinline]] void note(const void* data, size_t bytes, bool writes, size_t alignment) {
  const Access access = {data, bytes, writes};
  if (bytes == 0 || holds(kernel_memory.local, access)) return;
  const bool is_allocated = holds({space, kAddressSpaceBytes}, access);
  if (!is_allocated && !holds(kernel_memory.shared->bytes(), access)) {
    const std::span place(reinterpret_cast<const char*>(&stand_in_place), sizeof stand_in_place);
    if (!writes && (holds(kernel_memory.constants, access) || holds(place, access))) return;
    report_stray(access);
  }
  if ((reinterpret_cast<uintptr_t>(data) & (alignment - 1)) != 0) {
    kernel_breach("makes a misaligned access: it " + describe(access));
  }
  if (!is_allocated)
    return kernel_memory.shared->access(static_cast<const char*>(data), bytes, writes);

  const size_t end = distance(space, data) + bytes;
  for (size_t offset = end - bytes; offset < end;) {
    const size_t part = std::min(end - offset, kWordBits - offset % kWordBits);
    mark(touch_page(offset / kPageBytes, access), offset, part, writes);
    offset += part;
  }
}

template <size_t kBytes, bool kWrites>
void note_aligned(const void* data) {
  if (distance(kernel_memory.local.data(), data) < kernel_memory.local.size()) return;
  const size_t offset = distance(space, data);
  if (offset < kAddressSpaceBytes && offset % kBytes == 0) {
    if (PageBits* bits = bits_of_page[offset / kPageBytes])
      return mark(*bits, offset, kBytes, kWrites);
  }
  note(data, kBytes, kWrites, kBytes);
}

// Appends the runs of set bits in a word that stands for the bytes from `data` on.
void append_runs(uint64_t word, const char* data, bool writes, std::vector<Access>& accesses) {
  while (word != 0) {
    const int first = std::countr_zero(word);
    const size_t length = std::countr_one(word >> first);
    Access* const last = accesses.empty() ? nullptr : &accesses.back();
    if (last && last->writes == writes && distance(last->data, data + first) == last->bytes) {
      last->bytes += length;
    } else {
      accesses.push_back({data + first, length, writes});
    }
    word &= word + (uint64_t{1} << first);
  }
}

}  // namespace

void watch_accesses(const KernelMemory& memory) {
  kernel_memory = memory;
  if (footprint != nullptr) return;
  footprint = new Footprint;
  space = address_space();
  bits_of_page =
      reinterpret_cast<PageBits**>(reserve_lazily(kAddressSpaceBytes / kPageBytes * sizeof(void*)));
}

std::vector<Access> take_accesses() {
  std::ranges::sort(footprint->pages);
  std::vector<Access> accesses;
  for (const bool writes : {false, true}) {
    for (const size_t page : footprint->pages) {
      const char* data = space + page * kPageBytes;
      for (uint64_t& word : (*bits_of_page[page])[writes]) {
        append_runs(word, data, writes, accesses);
        word = 0;
        data += kWordBits;
      }
    }
  }
  for (const size_t page : footprint->pages) bits_of_page[page] = nullptr;
  footprint->pages.clear();
  return accesses;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the compiler chooses these names.
extern "C" {

void __tsan_init() {}
void __tsan_read1(void* data) { note_aligned<1, false>(data); }
void __tsan_read2(void* data) { note_aligned<2, false>(data); }
void __tsan_read4(void* data) { note_aligned<4, false>(data); }
void __tsan_read8(void* data) { note_aligned<8, false>(data); }
void __tsan_read16(void* data) { note_aligned<16, false>(data); }
void __tsan_read_range(void* data, size_t bytes) { note(data, bytes, false, 1); }
void __tsan_write1(void* data) { note_aligned<1, true>(data); }
void __tsan_write2(void* data) { note_aligned<2, true>(data); }
void __tsan_write4(void* data) { note_aligned<4, true>(data); }
void __tsan_write8(void* data) { note_aligned<8, true>(data); }
void __tsan_write16(void* data) { note_aligned<16, true>(data); }
void __tsan_write_range(void* data, size_t bytes) { note(data, bytes, true, 1); }

// Between streams an atomic counts as a write. Within a block it races with nothing.
void stand_in_atomic(const void* address, unsigned bytes) {
  if (!holds(kernel_memory.shared->bytes(), {address, bytes})) note(address, bytes, true, bytes);
}
}
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace tarry::stand_in
