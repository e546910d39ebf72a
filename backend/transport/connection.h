// Messages of any size over one Unix or TCP socket; only the first kind carries files. No call
// blocks, and none is thread-safe.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "backend/transport/unix_socket.h"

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
  explicit Connection(FileDescriptor socket);

  // Whatever the socket has no room for stays in a backlog until flush() gets it through.
  void send(Message message);
  void flush();
  bool has_backlog() const { return !backlog_.empty(); }

  // The next message, if all of it has arrived.
  std::optional<Message> receive();
  // False once receive() has met the end of the stream, or something that is not a message.
  bool is_open() const { return open_; }

  int socket() const { return socket_.get(); }
  const FileDescriptor& file() const { return socket_; }

 private:
  struct Header {
    int64_t tag = 0;
    uint64_t message_bytes = 0;
  };

  // Each of these moves one piece of a message. Those that receive say whether more may be there.
  SocketStatus send_as_packet(const Message& message, bool& is_last);
  SocketStatus send_on_stream(const Message& message, bool& is_last);
  bool receive_as_packet();
  bool receive_from_stream();
  void close();

  FileDescriptor socket_;
  bool open_ = false;
  bool is_stream_ = false;
  std::deque<Message> backlog_;
  size_t sent_ = 0;  // Bytes of the first message in the backlog; on a stream, with its header.
  Header header_;    // Of the incoming message.
  size_t header_bytes_ = 0;
  Message incoming_;
};

}  // namespace tarry::backend
