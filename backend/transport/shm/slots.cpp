#include "backend/transport/shm/slots.h"

namespace tarry::backend::shm {

int64_t Slots::lane_bytes(int members) {
  constexpr int64_t kLine = kCacheLine;
  return kSlotBytes / std::max(members - 1, 1) / kLine * kLine;
}

Slots::Slots(const Group& group)
    : roster_(group.roster()),
      layout_(group.layout()),
      rank_(roster_.rank()),
      size_(roster_.size()),
      lane_bytes_(lane_bytes(size_)) {}

// Slots change hands, so that a member fills one that it has read. Writing to lines that another
// core read last is up to five times slower when the two share no cache.
std::byte* Slots::slot(int member, int64_t step) const {
  return layout_.member(static_cast<int>((member + step / 2) % size_)).slots[step % 2];
}

void Slots::meet(std::string_view op, Clock::duration slack) {
  layout_.member(rank_).steps_published = ++steps_;
  const auto is_absent = [this](int member) {
    return layout_.member(member).steps_published < steps_;
  };
  const auto all_here = [&] {
    for (int member = 0; member < size_; ++member) {
      if (is_absent(member)) return false;
    }
    return true;
  };
  // Only the last to come rings, so that a sleeper wakes once a step.
  if (all_here()) return roster_.ring(layout_.step_bell());
  roster_.wait(op, layout_.step_bell(), all_here, is_absent, slack);
}

void Slots::trade(std::string_view op, std::span<const Route> routes, int64_t start,
                  int64_t width) {
  for (int member = 0; member < size_; ++member) {
    const Route part = routes[member].part(start, width);
    if (member == rank_) continue;
    copy(outbox() + lane(rank_, member), part.out.data(), std::ssize(part.out));
  }
  meet(op);
  for (int member = 0; member < size_; ++member) {
    const Route part = routes[member].part(start, width);
    copy(part.in.data(), member == rank_ ? part.out.data() : inbox(member) + lane(member, rank_),
         std::ssize(part.in));
  }
}

}  // namespace tarry::backend::shm
