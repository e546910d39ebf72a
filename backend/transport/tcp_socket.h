// TCP sockets over IPv4 and IPv6. They close on exec and send without delay. Only resolve() blocks.
#pragma once

#include <string>
#include <vector>

#include "backend/transport/posix.h"

namespace tarry::backend {

struct Endpoint {
  std::string address;  // Numeric.
  int port = 0;

  bool operator==(const Endpoint&) const = default;
};

// "10.0.0.1:29500", or "[fd00::1]:29500".
std::string to_string(const Endpoint& endpoint);

// Both are false for a name.
bool is_numeric(const std::string& address);
bool is_loopback(const std::string& address);

// The numeric addresses of a host: loopback last, and otherwise IPv4 first. Throws if it has none.
std::vector<std::string> resolve(const std::string& host);
// Those of a network interface that is up, in that order, less the link-local ones. Maybe none.
std::vector<std::string> addresses_of_interface(const std::string& name);
std::string host_name();
// Whether this host could listen on the address.
bool is_local(const std::string& address);

// Listens on this one address, which must not be a wildcard. Port 0 asks for any free port.
FileDescriptor listen_tcp(const Endpoint& endpoint);
// Holds the port without listening, so that only listen_tcp() can take it.
FileDescriptor bind_tcp(const Endpoint& endpoint);
// Empty if nobody is waiting.
FileDescriptor accept_tcp(const FileDescriptor& listener);
// Starts to connect. The socket turns writable once that has succeeded or failed, and is empty if
// it failed at once.
FileDescriptor connect_tcp(const Endpoint& endpoint);

// This end of a listener or a connection.
Endpoint local_endpoint(const FileDescriptor& socket);

}  // namespace tarry::backend
