// The noticeboard of a group, in its shared memory.
#pragma once

#include "backend/transport/noticeboard.h"
#include "backend/transport/shm/group.h"

namespace tarry::backend::shm {

class Board final : public Noticeboard {
 public:
  explicit Board(const Group& group) : roster_(group.roster()), layout_(group.layout()) {}

  std::vector<int> pin(std::string_view note) override;
  std::vector<std::optional<std::string>> collect() override;

 private:
  // Two places for each pair are enough: whoever has pinned the next note has read the last.
  Note& place(int from, int to) const { return layout_.notes(from, to)[round_ % 2]; }
  // Writer and reader both call this, once a round.
  bool comes_second(Note& note) const { return note.round.exchange(round_) == round_; }

  const Roster& roster_;
  const Layout layout_;
  int64_t round_ = 0;
};

}  // namespace tarry::backend::shm
