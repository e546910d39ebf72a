// Lets the members of a group on one host swap short notes, in rounds, with no system call.
//
// It serves only those who come at about the same time. A member that has stopped looking for a
// note must be sent it some other way, on which it can sleep. Both sides always know which it is to
// be.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tarry::backend {

// Each member calls pin() and collect() in turn. Members are numbered within the group.
class Noticeboard {
 public:
  static constexpr size_t kMaxBytes = 48;

  virtual ~Noticeboard() = default;

  // Gives the members that have stopped looking.
  virtual std::vector<int> pin(std::string_view note) = 0;
  // By member. It looks for some microseconds, and then gives up on the notes that are missing.
  virtual std::vector<std::optional<std::string>> collect() = 0;
};

}  // namespace tarry::backend
