// Messages of any size over one packet socket. No call blocks, and none is thread-safe.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "backend/transport/posix.h"

namespace tarry::backend {

inline constexpr size_t kMaxMessageBytes = size_t{64} << 20;

struct Message {
  int64_t tag = 0;
  std::string bytes = {};
  FileDescriptor file = {};
};

class Connection {
 public:
  Connection() = default;
  explicit Connection(FileDescriptor socket) : socket_(std::move(socket)), open_(socket_) {}

  // Whatever the socket has no room for stays in a backlog until flush() gets it through.
  void send(Message message);
  void flush();
  bool has_backlog() const { return !backlog_.empty(); }

  // The next message, if all of it has arrived.
  std::optional<Message> receive();
  // False once receive() has met the end of the stream, or something that is not a message.
  bool is_open() const { return open_; }

  int socket() const { return socket_.get(); }

 private:
  void close();

  FileDescriptor socket_;
  bool open_ = false;
  std::deque<Message> backlog_;
  size_t sent_ = 0;  // Bytes of the first message in the backlog.
  Message incoming_;
};

}  // namespace tarry::backend
