// Packet sockets between one user's processes on one host. No call blocks.
//
// Their names live in Linux's abstract namespace, so a killed job leaves no file behind. Such names
// have no permissions: instead, both ends drop a connection whose peer is another user.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "backend/transport/posix.h"

namespace tarry::backend {

// A job's name in at most 73 bytes: the end of a long one is replaced by a hash.
std::string short_name(std::string_view job);
// The name of one party to this user's job: a rank's number, or "launcher".
std::string socket_name(std::string_view job, std::string_view party);

bool is_unix_socket(const FileDescriptor& socket);

// Empty if the name is taken.
FileDescriptor listen_on(const std::string& name);
// Keeps the name taken, but refuses further connections.
void stop_listening(const FileDescriptor& listener);
// Empty if nobody is waiting.
FileDescriptor accept_from(const FileDescriptor& listener);
// Empty if nobody is listening, or if the listener's queue is full.
FileDescriptor connect_to(const std::string& name);

enum class SocketStatus : uint8_t { kDone, kWouldBlock, kClosed };

// Sends all of the packet, which must not be empty, or none. `file` may be empty.
SocketStatus send_packet(const FileDescriptor& socket, std::string_view packet,
                         const FileDescriptor& file = {});

struct Packet {
  SocketStatus status = SocketStatus::kClosed;
  std::string_view bytes = {};  // Cut to the size of the buffer.
  FileDescriptor file = {};
};

// Reports kClosed only after every packet that the peer sent.
Packet receive_packet(const FileDescriptor& socket, std::span<char> buffer);

}  // namespace tarry::backend
