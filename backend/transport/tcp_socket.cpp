#include "backend/transport/tcp_socket.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cstring>
#include <memory>
#include <optional>

namespace tarry::backend {
namespace {

using AddressList = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

struct SocketAddress {
  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }

  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
};

std::optional<SocketAddress> try_to_parse(const Endpoint& endpoint) {
  addrinfo hints{};
  hints.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  const std::string port = std::to_string(endpoint.port);
  if (getaddrinfo(endpoint.address.c_str(), port.c_str(), &hints, &found) != 0) return std::nullopt;
  const AddressList list(found, freeaddrinfo);
  SocketAddress address{.size = list->ai_addrlen};
  std::memcpy(&address.storage, list->ai_addr, address.size);
  return address;
}

SocketAddress parse(const Endpoint& endpoint) {
  const std::optional<SocketAddress> address = try_to_parse(endpoint);
  if (!address) fail("job", "{} is not a numeric address and port", to_string(endpoint));
  return *address;
}

Endpoint endpoint_of(const sockaddr* address) {
  const socklen_t size = address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
  char host[NI_MAXHOST] = "";
  char port[NI_MAXSERV] = "";
  const int error = getnameinfo(address, size, host, sizeof host, port, sizeof port,
                                NI_NUMERICHOST | NI_NUMERICSERV);
  if (error != 0) fail("job", "cannot read a socket's address: {}", gai_strerror(error));
  return {host, std::stoi(port)};
}

// Without the prefix that maps an IPv4 address into IPv6, and in its one standard spelling.
std::string canonical(const std::string& text) {
  std::optional<SocketAddress> address = try_to_parse({text});
  if (!address) return "";
  const std::string spelled = endpoint_of(address->get()).address;
  constexpr std::string_view kMapped = "::ffff:";
  const bool is_mapped = spelled.starts_with(kMapped) && spelled.find('.') != std::string::npos;
  return is_mapped ? spelled.substr(kMapped.size()) : spelled;
}

std::vector<std::string> best_first(std::vector<std::string> addresses) {
  std::ranges::stable_sort(addresses, {}, [](const std::string& address) {
    return std::pair(is_loopback(address), address.find(':') != std::string::npos);
  });
  return addresses;
}

void switch_on(const FileDescriptor& socket, int level, int option) {
  const int on = 1;
  setsockopt(socket.get(), level, option, &on, sizeof on);
}

// Empty if this host lacks the address's family.
FileDescriptor open_socket(const SocketAddress& address) {
  const int type = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC;
  const int opened = socket(address.storage.ss_family, type, 0);
  if (opened < 0 && errno == EAFNOSUPPORT) return {};
  FileDescriptor socket(check_call(opened, "job", "open a TCP socket"));
  switch_on(socket, IPPROTO_TCP, TCP_NODELAY);  // Accepted sockets inherit it.
  // What is left of the last job's connections must not keep the next one from its port.
  switch_on(socket, SOL_SOCKET, SO_REUSEADDR);
  return socket;
}

}  // namespace

std::string to_string(const Endpoint& endpoint) {
  const bool is_ipv6 = endpoint.address.find(':') != std::string::npos;
  return fmt::format(fmt::runtime(is_ipv6 ? "[{}]:{}" : "{}:{}"), endpoint.address, endpoint.port);
}

bool is_numeric(const std::string& address) { return try_to_parse({address}).has_value(); }

bool is_loopback(const std::string& address) {
  const std::string spelled = canonical(address);
  return spelled.starts_with("127.") || spelled == "::1";
}

std::vector<std::string> resolve(const std::string& host) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), nullptr, &hints, &found); error != 0) {
    fail("job", "cannot resolve the address \"{}\": {}", host, gai_strerror(error));
  }
  const AddressList list(found, freeaddrinfo);
  std::vector<std::string> addresses;
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    addresses.push_back(endpoint_of(entry->ai_addr).address);
  }
  return best_first(std::move(addresses));
}

std::vector<std::string> addresses_of_interface(const std::string& name) {
  ifaddrs* found = nullptr;
  check_call(getifaddrs(&found), "job", "list the network interfaces");
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> list(found, freeifaddrs);
  std::vector<std::string> addresses;
  for (const ifaddrs* entry = found; entry != nullptr; entry = entry->ifa_next) {
    const sockaddr* address = entry->ifa_addr;
    if (entry->ifa_name != name || (entry->ifa_flags & IFF_UP) == 0 || address == nullptr) continue;
    if (address->sa_family != AF_INET && address->sa_family != AF_INET6) continue;
    // A link-local address ends in "%interface", which means nothing to another host.
    std::string text = endpoint_of(address).address;
    if (text.find('%') == std::string::npos) addresses.push_back(std::move(text));
  }
  return best_first(std::move(addresses));
}

std::string host_name() {
  char name[HOST_NAME_MAX + 1] = "";
  gethostname(name, HOST_NAME_MAX);
  return name;
}

bool is_local(const std::string& address) {
  SocketAddress parsed = parse({address});
  const FileDescriptor socket = open_socket(parsed);
  return socket && bind(socket.get(), parsed.get(), parsed.size) == 0;
}

FileDescriptor bind_tcp(const Endpoint& endpoint) {
  const std::string action = "listen on " + to_string(endpoint);
  if (const std::string spelled = canonical(endpoint.address);
      spelled == "0.0.0.0" || spelled == "::") {
    fail("job", "will not {}, which stands for every interface; give one address", action);
  }
  SocketAddress address = parse(endpoint);
  FileDescriptor listener = open_socket(address);
  check_call(listener.get(), "job", action);
  check_call(bind(listener.get(), address.get(), address.size), "job", action);
  return listener;
}

FileDescriptor listen_tcp(const Endpoint& endpoint) {
  FileDescriptor listener = bind_tcp(endpoint);
  check_call(listen(listener.get(), SOMAXCONN), "job", "listen on " + to_string(endpoint));
  return listener;
}

FileDescriptor accept_tcp(const FileDescriptor& listener) {
  const int accepted = accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
  // Any other error is the caller's own, which Linux passes on here.
  if (accepted < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM)) {
    check_call(accepted, "job", "accept a connection");
  }
  return FileDescriptor(accepted);
}

FileDescriptor connect_tcp(const Endpoint& endpoint) {
  SocketAddress address = parse(endpoint);
  FileDescriptor socket = open_socket(address);
  if (!socket) return {};
  if (connect(socket.get(), address.get(), address.size) < 0 && errno != EINPROGRESS) return {};
  // A call to a local port on which nobody listens may be given that very port, and reach itself.
  if (local_endpoint(socket) == endpoint_of(address.get())) return {};
  return socket;
}

Endpoint local_endpoint(const FileDescriptor& socket) {
  SocketAddress address;
  check_call(getsockname(socket.get(), address.get(), &address.size), "job",
             "read a socket's address");
  return endpoint_of(address.get());
}

}  // namespace tarry::backend
