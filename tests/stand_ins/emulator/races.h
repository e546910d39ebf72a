// Finds work on two streams that shares bytes, with no path of events from one to the other.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tests/stand_ins/emulator.h"

namespace tarry::stand_in {

// A vector clock: how many pieces of each stream's work come before some point.
class Clock {
 public:
  uint64_t operator[](size_t stream) const { return stream < ticks_.size() ? ticks_[stream] : 0; }
  void tick(size_t stream);
  void merge(const Clock& other);

 private:
  std::vector<uint64_t> ticks_;
};

// A piece of work, and all that is bound to finish before it starts.
struct Step {
  std::string name;
  size_t stream;
  int device;
  Clock clock;  // Counts the step itself.

  bool is_before(const Clock& point) const { return clock[stream] <= point[stream]; }
};

// For each byte, its last writer and each stream's last reader since. Steps are added as they run.
// That order respects every edge, so whichever of two racing steps runs second finds the other.
class History {
 public:
  // A breach if the access races.
  void add(const std::shared_ptr<const Step>& step, const Access& access);

  bool is_written_after(const Clock& point, const void* data, size_t bytes) const;

  void forget(const void* data, size_t bytes);

 private:
  struct Span {
    const char* end;
    std::shared_ptr<const Step> writer = nullptr;
    std::vector<std::shared_ptr<const Step>> readers = {};
  };
  using Spans = std::map<const char*, Span>;

  // Makes `point` a boundary, and returns the first span from there on.
  Spans::iterator split(const char* point);

  Spans spans_;
};

}  // namespace tarry::stand_in
