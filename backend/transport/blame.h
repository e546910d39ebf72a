// Tells `tarry launch` which rank made the job fail.
//
// The order in which ranks exit cannot show it: a peer that notices a death may be gone before the
// dying rank is. So a rank names the culprit before it lets anyone else know of the failure.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "backend/transport/posix.h"

namespace tarry::backend {

// As ranks tell each other of it, so that those on every node can blame the same rank.
struct Failure {
  int culprit = 0;
  std::string reason;
};

inline constexpr int64_t kFailureTag = INT64_MIN;  // Of a message that holds one.

std::string encode(const Failure& failure);
Failure decode_failure(std::string_view bytes);

// Does nothing under another launcher, where `launcher` is empty.
void blame(std::string_view launcher, int rank) noexcept;

// The launcher's side.
class BlameBox {
 public:
  explicit BlameBox(std::string_view launcher);

  // The ranks blamed so far, oldest first, one a call.
  std::optional<int> take();

 private:
  FileDescriptor listener_;
};

}  // namespace tarry::backend
