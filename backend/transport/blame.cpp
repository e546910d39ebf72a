#include "backend/transport/blame.h"

#include <charconv>

#include "backend/transport/unix_socket.h"

namespace tarry::backend {

// Each report is a connection, which waits in the listener's queue until the launcher cares.
void blame(std::string_view job, int rank) noexcept {
  try {
    const FileDescriptor launcher = connect_to(socket_name(job, "launcher"));
    if (launcher) send_packet(launcher, std::to_string(rank));
  } catch (const std::exception&) {
    return;  // Out of descriptors or memory. The launcher falls back on the order of exits.
  }
}

BlameBox::BlameBox(std::string_view job) : listener_(listen_on(socket_name(job, "launcher"))) {
  if (!listener_) fail("launch", "a job named \"{}\" is already running", job);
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
