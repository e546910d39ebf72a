// The two things that a generated kernel needs from the host: an entry point, and its parameters.
#pragma once

#include <cstring>

#include "backend/cuda/kernel.h"

namespace tarry::backend::cuda {

constexpr int64_t divide_up(int64_t count, int64_t unit) { return (count + unit - 1) / unit; }

// The elements in the widest access, which is 16 bytes.
constexpr int pack_width(ScalarType dtype) { return static_cast<int>(16 / elementSize(dtype)); }

// The image of a struct that only device code declares. Each member starts at a multiple of 8
// bytes.
class Words {
 public:
  // NOLINTBEGIN(bugprone-sizeof-expression): a member may be a pointer.
  template <typename... Members>
  void add(const Members&... members) {
    static_assert((std::is_trivially_copyable_v<Members> && ...));
    (add_bytes(&members, sizeof members), ...);
  }
  // NOLINTEND(bugprone-sizeof-expression)
  void append(const Words& other) { words_.append(other.words_); }

  ArrayRef<uint64_t> all() const { return words_; }
  const void* data() const { return words_.data(); }

 private:
  void add_bytes(const void* bytes, size_t count) {
    const size_t start = words_.size();
    words_.resize(start + divide_up(count, sizeof(uint64_t)));
    std::memcpy(&words_[start], bytes, count);
  }

  SmallVector<uint64_t, 64> words_;
};

// Device code, and a kernel that does `call` on a parameter `p` of the given type.
struct Program {
  std::string_view name;
  std::string declarations;
  std::string parameter;
  std::string_view call;
  unsigned block;
  // If not 0, the blocks that a multiprocessor must hold at once, which sets a thread's registers.
  // By default the assembler saves registers, even if loads must then wait for each other.
  unsigned resident_blocks = 0;

  const Function& request(KernelBuilder& builder) const;
};

std::string include(std::string_view header);

// A Body of device/map.cuh, which `declarations` defines.
struct MapProgram {
  std::string_view name;
  std::string declarations;
  std::string body;
  bool spends_registers = false;  // As a Program with one resident block does.

  const Function& request(KernelBuilder& builder) const;
  const Function& request_table(KernelBuilder& builder, size_t capacity) const;
};

// The start of a Map's parameters, which the Body's members follow, and its grid.
struct MapShape {
  int64_t packs;
  int64_t count;
  uint32_t blocks;

  MapShape(int64_t elements, int width, bool is_packed);
  Words head() const;
  void run(const Launch& launch, const Function& function, const Words& parameters) const {
    launch.queue.run(function, blocks, MapFunctions::kBlock, parameters.data());
  }
};

}  // namespace tarry::backend::cuda
