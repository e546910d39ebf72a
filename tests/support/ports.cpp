#include "tests/support/ports.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include "backend/transport/tcp_socket.h"

namespace tarry::test {

ReservedPort::ReservedPort() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  backend::check_call(bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address),
                      "ports", "reserve a port");
  // Only now, or the kernel might have picked a port that another test has reserved.
  const int on = 1;
  setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  number_ = backend::local_endpoint(socket_).port;
}

}  // namespace tarry::test
