// Tells `tarry launch` which rank made the job fail.
//
// The order in which ranks exit cannot show it: a peer that notices a death may be gone before the
// dying rank is. So a rank names the culprit before it lets anyone else know of the failure.
#pragma once

#include <optional>
#include <string_view>

#include "backend/transport/posix.h"

namespace tarry::backend {

// Does nothing under another launcher.
void blame(std::string_view job, int rank) noexcept;

// The launcher's side.
class BlameBox {
 public:
  explicit BlameBox(std::string_view job);

  // The ranks blamed so far, oldest first, one a call.
  std::optional<int> take();

 private:
  FileDescriptor listener_;
};

}  // namespace tarry::backend
