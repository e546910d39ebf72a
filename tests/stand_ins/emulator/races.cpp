#include "tests/stand_ins/emulator/races.h"

#include <algorithm>

#include "tests/stand_ins/emulator/memory.h"

namespace tarry::stand_in {
namespace {

std::string describe(const Step& step) {
  return step.name + " on stream " + std::to_string(step.stream);
}

void check_order(const Step& earlier, bool wrote, const Step& later, const Access& shared) {
  if (earlier.is_before(later.clock)) return;
  breach("race: " + describe(later) + " " + describe(shared) + ", which " + describe(earlier) +
         (wrote ? " writes" : " reads") + ", and no path of events joins the two");
}

}  // namespace

void Clock::tick(size_t stream) {
  if (ticks_.size() <= stream) ticks_.resize(stream + 1);
  ++ticks_[stream];
}

void Clock::merge(const Clock& other) {
  if (ticks_.size() < other.ticks_.size()) ticks_.resize(other.ticks_.size());
  for (size_t i = 0; i < other.ticks_.size(); ++i) ticks_[i] = std::max(ticks_[i], other[i]);
}

void History::add(const std::shared_ptr<const Step>& step, const Access& access) {
  const char* const begin = static_cast<const char*>(access.data);
  const char* const end = begin + access.bytes;
  const auto last = split(end);
  auto next = split(begin);

  for (const char* at = begin; at < end; ++next) {
    if (next == last || next->first > at) {
      next = spans_.emplace_hint(next, at, Span{next == last ? end : next->first});
    }
    Span& span = next->second;
    const Access shared = {at, static_cast<size_t>(span.end - at), access.writes};
    if (span.writer) check_order(*span.writer, true, *step, shared);
    if (access.writes) {
      for (const auto& reader : span.readers) check_order(*reader, false, *step, shared);
    } else {
      // What must follow this step then follows those too.
      std::erase_if(span.readers, [&](const auto& other) { return other->is_before(step->clock); });
      span.readers.push_back(step);
    }
    at = span.end;
  }
  if (access.writes) {
    spans_.erase(spans_.find(begin), last);
    spans_.emplace_hint(last, begin, Span{end, step});
  }
}

bool History::is_written_after(const Clock& point, const void* data, size_t bytes) const {
  const char* const begin = static_cast<const char*>(data);
  for (auto next = spans_.lower_bound(begin + bytes); next != spans_.begin();) {
    const Span& span = (--next)->second;
    if (span.end <= begin) break;
    if (span.writer && !span.writer->is_before(point)) return true;
  }
  return false;
}

void History::forget(const void* data, size_t bytes) {
  const char* const begin = static_cast<const char*>(data);
  const auto last = split(begin + bytes);
  spans_.erase(split(begin), last);
}

History::Spans::iterator History::split(const char* point) {
  const auto after = spans_.lower_bound(point);
  if (after == spans_.begin()) return after;
  Span& before = std::prev(after)->second;
  if (before.end <= point) return after;
  const auto tail = spans_.emplace_hint(after, point, before);
  before.end = point;
  return tail;
}

}  // namespace tarry::stand_in
