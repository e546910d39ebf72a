#include "tests/stand_ins/emulator/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>
#include <mutex>
#include <sstream>
#include <utility>

#include "tests/stand_ins/emulator/machine.h"
#include "tests/stand_ins/emulator/traps.h"

namespace tarry::stand_in {
namespace {

constexpr size_t kAlignment = 256;
constexpr size_t kPoisonBytes = size_t{2} << 20;
constexpr int kReadWrite = PROT_READ | PROT_WRITE;
constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS;

void require(bool succeeded, const char* call) {
  if (!succeeded) breach(std::string("the emulator's ") + call + " failed: " + strerror(errno));
}

char* map(void* where, size_t bytes, int protection, int flags, int file = -1) {
  void* const data = mmap(where, bytes, protection, flags | MAP_NORESERVE, file, 0);
  require(data != MAP_FAILED, "mmap");
  return static_cast<char*>(data);
}

// Every allocation is private mappings of this file, so only the pages that it writes cost memory.
int make_poison_file() {
  const int file = memfd_create("poison", MFD_CLOEXEC);
  const std::string ones(kPoisonBytes, '\xff');
  require(file >= 0 && write(file, ones.data(), ones.size()) == std::ssize(ones), "memfd_create");
  return file;
}

// The pages under an allocation, which starts kAlignment into the first.
size_t mapped_bytes(size_t bytes) {
  return (kAlignment + bytes + kPageBytes - 1) / kPageBytes * kPageBytes;
}

struct Heap {
  char* const base = map(nullptr, kAddressSpaceBytes, PROT_NONE, kAnonymous);
  const int poison = make_poison_file();
  const int key = pkey_alloc(0, PKEY_DISABLE_ACCESS);  // Negative if the CPU has none.

  std::mutex mutex;
  std::map<const char*, Allocation> live;
  std::map<int, size_t> in_use;
  char* next = base;

  Heap() { install_traps(); }

  // The next free stretch, with an unmapped page after it.
  char* find_room(size_t bytes) {
    for (int laps = 0; laps < 2;) {
      const auto after = live.lower_bound(next);
      const char* limit = after == live.end() ? base + kAddressSpaceBytes : after->first;
      if (next < limit && bytes + 2 * kPageBytes <= static_cast<size_t>(limit - next)) {
        return std::exchange(next, next + bytes + kPageBytes);
      }
      if (after == live.end()) {
        next = base;
        ++laps;
      } else {
        next = after->second.data - kAlignment + mapped_bytes(after->second.bytes) + kPageBytes;
      }
    }
    return nullptr;
  }
};

Heap& heap() {
  static auto* const kHeap = new Heap;
  return *kHeap;
}

std::optional<Allocation> last_allocation_up_to(const void* data) {
  const std::lock_guard lock(heap().mutex);
  const auto after = heap().live.upper_bound(static_cast<const char*>(data));
  if (after == heap().live.begin()) return std::nullopt;
  return std::prev(after)->second;
}

size_t offset_in(const Allocation& allocation, const void* data) {
  return reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(allocation.data);
}

}  // namespace

char* address_space() { return heap().base; }

char* reserve_lazily(size_t bytes) { return map(nullptr, bytes, kReadWrite, kAnonymous); }

void* allocate(size_t bytes, bool pinned) {
  const std::lock_guard lock(heap().mutex);
  size_t& in_use = heap().in_use[current_device()];
  if (bytes > (pinned ? kAddressSpaceBytes : machine().memory_bytes - in_use)) return nullptr;
  const size_t mapped = mapped_bytes(bytes);
  char* const pages = heap().find_room(mapped);
  if (pages == nullptr) return nullptr;

  for (size_t done = 0; done < mapped; done += kPoisonBytes) {
    map(pages + done, std::min(kPoisonBytes, mapped - done), kReadWrite, MAP_PRIVATE | MAP_FIXED,
        heap().poison);
  }
  if (!pinned) {
    in_use += bytes;
    require(heap().key < 0 || pkey_mprotect(pages, mapped, kReadWrite, heap().key) == 0,
            "pkey_mprotect");
  }
  char* const data = pages + kAlignment;
  heap().live[data] = {data, bytes, current_device(), pinned};
  return data;
}

void release(const Allocation& allocation) {
  const std::lock_guard lock(heap().mutex);
  map(allocation.data - kAlignment, mapped_bytes(allocation.bytes), PROT_NONE,
      kAnonymous | MAP_FIXED);
  if (!allocation.pinned) heap().in_use[allocation.device] -= allocation.bytes;
  heap().live.erase(allocation.data);
}

size_t bytes_in_use(int device) {
  const std::lock_guard lock(heap().mutex);
  return heap().in_use[device];
}

std::optional<Allocation> find_allocation(const void* data, size_t bytes) {
  const auto allocation = last_allocation_up_to(data);
  if (!allocation || bytes > allocation->bytes) return std::nullopt;
  return offset_in(*allocation, data) <= allocation->bytes - bytes ? allocation : std::nullopt;
}

Allocation check_bounds(const std::string& work, const Access& access, int device) {
  const auto allocation = find_allocation(access.data, access.bytes);
  if (!allocation) breach(work + " goes outside live memory: it " + describe(access));
  if (!allocation->pinned && allocation->device != device) {
    breach(work + " runs on device " + std::to_string(device) + " and uses memory of device " +
           std::to_string(allocation->device));
  }
  return *allocation;
}

std::string describe(const Access& access) {
  std::ostringstream text;
  text << (access.writes ? "writes " : "reads ") << access.bytes << " bytes at ";
  const auto near = last_allocation_up_to(access.data);
  if (near && offset_in(*near, access.data) < near->bytes + kPageBytes) {
    text << "offset " << offset_in(*near, access.data) << " of a "
         << (near->pinned ? "pinned" : "device") << " allocation of " << near->bytes << " bytes";
  } else {
    text << access.data;
  }
  return text.str();
}

void open_device_memory() {
  if (heap().key >= 0) pkey_set(heap().key, 0);
}

}  // namespace tarry::stand_in
