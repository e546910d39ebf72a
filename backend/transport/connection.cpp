// On a Unix socket a header starts each packet, and a message's file travels with its last one. On
// a stream a header starts each message.
#include "backend/transport/connection.h"

#include <sys/socket.h>

#include <cstring>

namespace tarry::backend {
namespace {

constexpr size_t kPieceBytes = 16 << 10;

}  // namespace

Connection::Connection(FileDescriptor socket)
    : socket_(std::move(socket)), open_(socket_), is_stream_(!is_unix_socket(socket_)) {}

void Connection::send(Message message) {
  if (!open_) return;
  if (is_stream_ && message.file) fail("job", "a file cannot be passed to another host");
  backlog_.push_back(std::move(message));
  flush();
}

void Connection::flush() {
  while (has_backlog()) {
    bool is_last = false;
    const SocketStatus status = is_stream_ ? send_on_stream(backlog_.front(), is_last)
                                           : send_as_packet(backlog_.front(), is_last);
    if (status == SocketStatus::kWouldBlock) return;
    if (status == SocketStatus::kClosed) {
      // What the peer sent before it went is still to be read. And if the fault was on this side,
      // the peer must not wait for the rest.
      shutdown(socket_.get(), SHUT_RDWR);
      backlog_.clear();
      sent_ = 0;
    } else if (is_last) {
      backlog_.pop_front();
      sent_ = 0;
    }
  }
}

SocketStatus Connection::send_as_packet(const Message& message, bool& is_last) {
  const FileDescriptor no_file;
  const Header header{message.tag, message.bytes.size()};
  char packet[kPieceBytes];
  std::memcpy(packet, &header, sizeof header);
  const size_t size =
      message.bytes.copy(packet + sizeof header, kPieceBytes - sizeof header, sent_);
  is_last = sent_ + size == message.bytes.size();
  const SocketStatus status =
      send_packet(socket_, {packet, sizeof header + size}, is_last ? message.file : no_file);
  if (status == SocketStatus::kDone) sent_ += size;
  return status;
}

SocketStatus Connection::send_on_stream(const Message& message, bool& is_last) {
  Header header{message.tag, message.bytes.size()};
  const size_t of_header = std::min(sent_, sizeof header);
  const size_t of_body = sent_ - of_header;
  iovec parts[] = {
      {reinterpret_cast<char*>(&header) + of_header, sizeof header - of_header},
      {const_cast<char*>(message.bytes.data()) + of_body, message.bytes.size() - of_body}};
  msghdr whole{};
  whole.msg_iov = parts;
  whole.msg_iovlen = std::size(parts);
  const ssize_t size = sendmsg(socket_.get(), &whole, MSG_NOSIGNAL);
  if (size < 0) return errno == EAGAIN ? SocketStatus::kWouldBlock : SocketStatus::kClosed;
  sent_ += size;
  is_last = sent_ == sizeof header + message.bytes.size();
  return SocketStatus::kDone;
}

// A message grows only as its bytes arrive, so a header alone allocates nothing.
std::optional<Message> Connection::receive() {
  while (open_ && (is_stream_ ? receive_from_stream() : receive_as_packet())) {
    if (header_bytes_ < sizeof header_) continue;
    if (header_.message_bytes > kMaxMessageBytes ||
        incoming_.bytes.size() > header_.message_bytes) {
      close();
    } else if (incoming_.bytes.size() == header_.message_bytes) {
      incoming_.tag = header_.tag;
      header_bytes_ = 0;
      return std::exchange(incoming_, {});
    }
  }
  return std::nullopt;
}

bool Connection::receive_as_packet() {
  char buffer[kPieceBytes];
  Packet packet = receive_packet(socket_, buffer);
  if (packet.status == SocketStatus::kWouldBlock) return false;
  if (packet.bytes.size() < sizeof header_) {
    close();
    return false;
  }
  std::memcpy(&header_, packet.bytes.data(), sizeof header_);
  header_bytes_ = sizeof header_;
  incoming_.bytes += packet.bytes.substr(sizeof header_);
  incoming_.file = std::move(packet.file);
  return true;
}

// It never reads ahead: a message held here would wake nobody who polls the socket.
bool Connection::receive_from_stream() {
  char buffer[kPieceBytes];
  const bool in_header = header_bytes_ < sizeof header_;
  const size_t wanted =
      in_header ? sizeof header_ - header_bytes_ : header_.message_bytes - incoming_.bytes.size();
  const ssize_t size = recv(socket_.get(), buffer, std::min(wanted, sizeof buffer), 0);
  if (size <= 0) {
    if (size == 0 || errno != EAGAIN) close();
    return false;
  }
  if (in_header) {
    std::memcpy(reinterpret_cast<char*>(&header_) + header_bytes_, buffer, size);
    header_bytes_ += size;
  } else {
    incoming_.bytes.append(buffer, size);
  }
  return true;
}

// The descriptor stays valid, since another thread may be polling it.
void Connection::close() {
  shutdown(socket_.get(), SHUT_RDWR);
  open_ = false;
  backlog_.clear();
}

}  // namespace tarry::backend
