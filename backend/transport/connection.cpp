#include "backend/transport/connection.h"

#include <sys/socket.h>

#include <cstring>

#include "backend/transport/unix_socket.h"

namespace tarry::backend {
namespace {

// Starts each packet. A message's file travels with its last one.
struct Header {
  int64_t tag;
  uint64_t message_bytes;
};

constexpr size_t kPacketBytes = 16 << 10;

}  // namespace

void Connection::send(Message message) {
  if (!open_) return;
  backlog_.push_back(std::move(message));
  flush();
}

void Connection::flush() {
  const FileDescriptor no_file;
  char packet[kPacketBytes];
  while (has_backlog()) {
    const Message& message = backlog_.front();
    const Header header{message.tag, message.bytes.size()};
    std::memcpy(packet, &header, sizeof header);
    const size_t size =
        message.bytes.copy(packet + sizeof header, kPacketBytes - sizeof header, sent_);
    const bool is_last = sent_ + size == message.bytes.size();
    const SocketStatus status =
        send_packet(socket_, {packet, sizeof header + size}, is_last ? message.file : no_file);
    if (status == SocketStatus::kWouldBlock) return;
    if (status == SocketStatus::kClosed) {
      // What the peer sent before it went is still to be read. And if the fault was on this side,
      // the peer must not wait for the rest.
      shutdown(socket_.get(), SHUT_RDWR);
      backlog_.clear();
      sent_ = 0;
      return;
    }
    sent_ = is_last ? 0 : sent_ + size;
    if (is_last) backlog_.pop_front();
  }
}

std::optional<Message> Connection::receive() {
  char buffer[kPacketBytes];
  while (open_) {
    Packet packet = receive_packet(socket_, buffer);
    if (packet.status == SocketStatus::kWouldBlock) break;
    Header header{};
    if (packet.bytes.size() < sizeof header) {
      close();
      break;
    }
    std::memcpy(&header, packet.bytes.data(), sizeof header);
    incoming_.bytes += packet.bytes.substr(sizeof header);
    if (header.message_bytes > kMaxMessageBytes || incoming_.bytes.size() > header.message_bytes) {
      close();
    } else if (incoming_.bytes.size() == header.message_bytes) {
      incoming_.tag = header.tag;
      incoming_.file = std::move(packet.file);
      return std::exchange(incoming_, {});
    }
  }
  return std::nullopt;
}

// The descriptor stays valid, since another thread may be polling it.
void Connection::close() {
  shutdown(socket_.get(), SHUT_RDWR);
  open_ = false;
  backlog_.clear();
}

}  // namespace tarry::backend
