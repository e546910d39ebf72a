#include "backend/transport/blame.h"

#include <charconv>

#include "backend/transport/unix_socket.h"

namespace tarry::backend {

std::string encode(const Failure& failure) {
  return fmt::format("{} {}", failure.culprit, failure.reason);
}

Failure decode_failure(std::string_view bytes) {
  Failure failure{.reason = std::string(bytes.substr(bytes.find(' ') + 1))};
  std::from_chars(bytes.begin(), bytes.end(), failure.culprit);
  return failure;
}

// Each report is a connection, which waits in the listener's queue until the launcher cares.
void blame(std::string_view launcher, int rank) noexcept {
  if (launcher.empty()) return;
  try {
    const FileDescriptor box = connect_to(socket_name(launcher, "launcher"));
    if (box) send_packet(box, std::to_string(rank));
  } catch (const std::exception&) {
    return;  // Out of descriptors or memory. The launcher falls back on the order of exits.
  }
}

BlameBox::BlameBox(std::string_view launcher)
    : listener_(listen_on(socket_name(launcher, "launcher"))) {
  if (!listener_) fail("launch", "a launcher named \"{}\" is already running", launcher);
}

std::optional<int> BlameBox::take() {
  while (const FileDescriptor reporter = accept_from(listener_)) {
    char buffer[16];
    const std::string_view text = receive_packet(reporter, buffer).bytes;
    int rank = 0;
    if (std::from_chars(text.begin(), text.end(), rank).ec == std::errc()) return rank;
  }
  return std::nullopt;
}

}  // namespace tarry::backend
