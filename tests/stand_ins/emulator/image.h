// The stand-in for a cubin: a shared object for the host, followed by a hash of it.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "tests/stand_ins/emulator/kernel_abi.h"

namespace tarry::stand_in {

std::string make_cubin(std::string shared_object);

class Image {
 public:
  // Null unless `cubin` is intact and came from make_cubin.
  static std::shared_ptr<const Image> load(const char* cubin);

  const StandInProgram& program() const;
  void* symbol(const char* name) const;

  // __shared__ variables are compiled as statics with no initial value, so they are the .bss.
  std::span<char> shared_memory;
  std::span<const char> constants;

 private:
  std::shared_ptr<void> library_;
};

}  // namespace tarry::stand_in
