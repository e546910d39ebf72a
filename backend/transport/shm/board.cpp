#include "backend/transport/shm/board.h"

#include <algorithm>

namespace tarry::backend::shm {

std::vector<int> Board::pin(std::string_view note) {
  if (note.size() > kMaxBytes) {
    fail("agreement", "a note has {} bytes, but the limit is {}", note.size(), kMaxBytes);
  }
  ++round_;
  std::vector<int> gone;
  for (int member = 0; member < roster_.size(); ++member) {
    Note& own = place(roster_.rank(), member);
    own.size = note.copy(own.bytes, kMaxBytes);
    if (comes_second(own)) gone.push_back(member);
  }
  if (!gone.empty()) roster_.allow_for_waking();
  return gone;
}

std::vector<std::optional<std::string>> Board::collect() {
  int present = 0;
  roster_.spin_until([&] {
    while (present < roster_.size() && place(present, roster_.rank()).round == round_) ++present;
    return present == roster_.size();
  });
  std::vector<std::optional<std::string>> notes(roster_.size());
  for (int member = 0; member < roster_.size(); ++member) {
    Note& note = place(member, roster_.rank());
    if (comes_second(note)) notes[member].emplace(note.bytes, std::min(note.size, kMaxBytes));
  }
  return notes;
}

}  // namespace tarry::backend::shm
