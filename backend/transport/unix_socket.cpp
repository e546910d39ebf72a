#include "backend/transport/unix_socket.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>
#include <cstring>

namespace tarry::backend {
namespace {

class Address {
 public:
  // The zero byte left before the name selects the abstract namespace.
  explicit Address(const std::string& name)
      : length_(name.copy(address_.sun_path + 1, sizeof address_.sun_path - 1)) {}

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }
  socklen_t size() const { return offsetof(sockaddr_un, sun_path) + 1 + length_; }

 private:
  sockaddr_un address_{AF_UNIX, {}};
  size_t length_;
};

// One buffer, with room for one file descriptor beside it.
struct Envelope {
  Envelope(char* data, size_t size) : buffer{data, size} {
    header.msg_iov = &buffer;
    header.msg_iovlen = 1;
    header.msg_control = control;
    header.msg_controllen = sizeof control;
  }

  iovec buffer;
  msghdr header{};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
};

FileDescriptor open_socket() {
  const int type = SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC;
  return FileDescriptor(check_call(socket(AF_UNIX, type, 0), "job", "open a Unix socket"));
}

bool is_same_user(const FileDescriptor& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         peer.uid == geteuid();
}

SocketStatus status_after_error() {
  return errno == EAGAIN ? SocketStatus::kWouldBlock : SocketStatus::kClosed;
}

}  // namespace

std::string short_name(std::string_view job) {
  constexpr size_t kKept = 56;
  std::string label(job.substr(0, kKept));
  if (job.size() > kKept) label += fmt::format("-{:x}", std::hash<std::string_view>()(job));
  return label;
}

// A name holds 107 bytes.
std::string socket_name(std::string_view job, std::string_view party) {
  return fmt::format("tarry/{}/{}/{}", geteuid(), short_name(job), party);
}

bool is_unix_socket(const FileDescriptor& socket) {
  int domain = AF_UNSPEC;
  socklen_t size = sizeof domain;
  getsockopt(socket.get(), SOL_SOCKET, SO_DOMAIN, &domain, &size);
  return domain == AF_UNIX;
}

FileDescriptor listen_on(const std::string& name) {
  FileDescriptor listener = open_socket();
  const Address address(name);
  const int bound = bind(listener.get(), address.get(), address.size());
  if (bound < 0 && errno == EADDRINUSE) return {};
  check_call(bound, "job", "bind a Unix socket");
  check_call(listen(listener.get(), SOMAXCONN), "job", "listen on a Unix socket");
  return listener;
}

void stop_listening(const FileDescriptor& listener) { shutdown(listener.get(), SHUT_RDWR); }

FileDescriptor accept_from(const FileDescriptor& listener) {
  while (true) {
    const int accepted = accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (accepted < 0 && (errno == EAGAIN || errno == ECONNABORTED)) return {};
    FileDescriptor socket(check_call(accepted, "job", "accept a connection"));
    if (is_same_user(socket)) return socket;
  }
}

FileDescriptor connect_to(const std::string& name) {
  FileDescriptor socket = open_socket();
  const Address address(name);
  if (connect(socket.get(), address.get(), address.size()) < 0 || !is_same_user(socket)) return {};
  return socket;
}

SocketStatus send_packet(const FileDescriptor& socket, std::string_view packet,
                         const FileDescriptor& file) {
  Envelope envelope(const_cast<char*>(packet.data()), packet.size());
  if (file) {
    const int number = file.get();
    cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof number);
    std::memcpy(CMSG_DATA(rights), &number, sizeof number);
  } else {
    envelope.header.msg_controllen = 0;
  }
  const bool sent = sendmsg(socket.get(), &envelope.header, MSG_NOSIGNAL) >= 0;
  return sent ? SocketStatus::kDone : status_after_error();
}

Packet receive_packet(const FileDescriptor& socket, std::span<char> buffer) {
  Envelope envelope(buffer.data(), buffer.size());
  // Exactly one descriptor: the padding would admit a second, which nothing would close.
  envelope.header.msg_controllen = CMSG_LEN(sizeof(int));
  ssize_t size = 0;
  // A peer that closes with packets unread causes one ECONNRESET, ahead of those that it sent.
  do {
    size = recvmsg(socket.get(), &envelope.header, MSG_CMSG_CLOEXEC);
  } while (size < 0 && errno == ECONNRESET);
  if (size < 0) return {status_after_error()};

  int number = -1;
  const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
  if (rights != nullptr && rights->cmsg_type == SCM_RIGHTS) {
    std::memcpy(&number, CMSG_DATA(rights), sizeof number);
  }
  return {size > 0 ? SocketStatus::kDone : SocketStatus::kClosed,
          std::string_view(buffer.data(), size), FileDescriptor(number)};
}

}  // namespace tarry::backend
