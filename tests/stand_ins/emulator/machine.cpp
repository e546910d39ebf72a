#include "tests/stand_ins/emulator/machine.h"

#include <cstdlib>
#include <string>

#include "tests/stand_ins/emulator.h"

namespace tarry::stand_in {
namespace {

int64_t setting(const char* name, int64_t fallback) {
  const char* text = std::getenv(name);
  if (text == nullptr || *text == '\0') return fallback;
  char* end = nullptr;
  const int64_t value = std::strtoll(text, &end, 10);
  if (*end != '\0') breach(std::string(name) + " must be an integer, not " + text);
  return value;
}

}  // namespace

const Machine& machine() {
  static const Machine kMachine = {
      .seed = static_cast<uint64_t>(setting("TARRY_STAND_IN_SEED", 1)),
      .gpus = static_cast<int>(setting("TARRY_STAND_IN_GPUS", 8)),
      .memory_bytes = static_cast<size_t>(setting("TARRY_STAND_IN_MEMORY_MIB", 4096)) << 20,
      .architecture = static_cast<int>(setting("TARRY_STAND_IN_ARCH", 90)),
  };
  return kMachine;
}

int& current_device() {
  thread_local int device = 0;
  return device;
}

}  // namespace tarry::stand_in
