#include "core/c10d/store_server.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <tarry/error.h>

#include "backend/runtime/log.h"

namespace c10d::detail {

using namespace tarry::backend;

StoreServer::StoreServer(const Endpoint& endpoint)
    : listener_(listen_tcp(endpoint)),
      stop_(check_call(eventfd(0, EFD_CLOEXEC), "TCPStore", "make an eventfd")),
      thread_([this] { serve(); }) {}

StoreServer::~StoreServer() {
  eventfd_write(stop_.get(), 1);
  thread_.join();
}

void StoreServer::serve() noexcept {
  try {
    while (await_news()) {
      while (FileDescriptor socket = accept_tcp(listener_)) {
        clients_.push_back({Connection(std::move(socket))});
      }
      clients_.remove_if([](Client& client) { return !hear(client); });
      // Writes go first, since they may be what the others are waiting for.
      for (const bool writes : {true, false}) {
        for (Client& client : clients_) {
          if (client.request && client.request->writes() == writes) try_to_answer(client);
        }
      }
    }
  } catch (const std::exception& error) {
    write_log(LogLevel::kError, fmt::format("the TCPStore has stopped: {}", error.what()));
  }
  shutdown(listener_.get(), SHUT_RDWR);
  clients_.clear();
}

bool StoreServer::await_news() {
  std::vector<pollfd> watched = {{stop_.get(), POLLIN, 0}, {listener_.get(), POLLIN, 0}};
  Clock::time_point until = deadline_after({});
  for (const Client& client : clients_) {
    const int16_t events = client.line.has_backlog() ? POLLIN | POLLOUT : POLLIN;
    watched.push_back({client.line.socket(), events, 0});
    if (client.request) until = std::min(until, client.deadline);
  }
  poll(watched.data(), watched.size(), milliseconds_until(until));
  return watched[0].revents == 0;
}

bool StoreServer::hear(Client& client) {
  client.line.flush();
  const std::optional<Message> message = client.line.receive();
  if (!message) return client.line.is_open();
  if (client.request || client.line.has_backlog()) return false;
  if (!std::exchange(client.has_greeted, true)) {
    if (message->bytes != kGreeting) return false;
    client.line.send({kDone, std::string(kGreeting)});
    return true;
  }
  try {
    client.request = decode_request(message->bytes);
  } catch (const tarry::Error&) {
    return false;
  }
  const std::chrono::milliseconds patience(message->tag);
  client.deadline = patience.count() > 0 ? deadline_after(patience) : Clock::now();
  return true;
}

void StoreServer::try_to_answer(Client& client) {
  Message answer{kNotYet};
  try {
    const Reply reply = table_.apply(client.request.value());
    if (!reply && Clock::now() < client.deadline) return;
    if (reply) answer = {kDone, encode(*reply)};
    if (answer.bytes.size() > kMaxMessageBytes) tarry::fail("Store", "the answer exceeds 64 MiB");
  } catch (const tarry::Error& error) {
    answer = {kRefused, error.what()};
  }
  client.request.reset();
  client.line.send(std::move(answer));
}

}  // namespace c10d::detail
