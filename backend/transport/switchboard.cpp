#include "backend/transport/switchboard.h"

#include <poll.h>
#include <sys/socket.h>

#include "backend/transport/tcp_socket.h"
#include "backend/transport/unix_socket.h"

namespace tarry::backend {
namespace {

// Its number changes whenever two versions of Tarry could not be in one job.
constexpr std::string_view kOpening = "tarry 2 ";
constexpr size_t kMaxStrangers = 64;
// Nothing announces that a listener has opened, so callers try again, at most this far apart.
constexpr auto kLongestPause = std::chrono::milliseconds(20);

SocketStatus try_to_greet(const FileDescriptor& socket, std::string_view text) {
  std::string bytes = fmt::format("{}{}", kOpening, text);
  if (bytes.size() > kGreetingBytes) fail("job", "a greeting of {} bytes is too long", text.size());
  bytes.resize(kGreetingBytes);
  // A new connection has room for all of it, once it is made.
  const ssize_t sent = send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  if (sent == std::ssize(bytes)) return SocketStatus::kDone;
  return sent < 0 && errno == EAGAIN ? SocketStatus::kWouldBlock : SocketStatus::kClosed;
}

}  // namespace

bool send_greeting(const FileDescriptor& socket, std::string_view text) {
  return try_to_greet(socket, text) == SocketStatus::kDone;
}

std::optional<std::string> Switchboard::Line::listen() {
  char buffer[kGreetingBytes];
  const ssize_t size = recv(socket.get(), buffer, kGreetingBytes - heard.size(), 0);
  if (size < 0 && errno == EAGAIN) return std::nullopt;
  if (size > 0) heard.append(buffer, size);
  if (size <= 0 || !kOpening.starts_with(heard.substr(0, kOpening.size()))) *this = {};
  if (heard.size() < kGreetingBytes) return std::nullopt;
  return heard.substr(0, heard.find('\0')).substr(kOpening.size());
}

std::optional<std::string> Switchboard::Call::advance() {
  if (!line.socket && Clock::now() >= next_attempt) {
    line = {dial()};
    has_greeted = false;
    next_attempt = Clock::now() + pause;
    pause = std::min(2 * pause, kLongestPause);
  }
  if (line.socket && !has_greeted) {
    const SocketStatus status = try_to_greet(line.socket, greeting);
    has_greeted = status == SocketStatus::kDone;
    if (status == SocketStatus::kClosed) line = {};
  }
  return line.socket && has_greeted ? line.listen() : std::nullopt;
}

void Switchboard::call(int callee, Dial dial, std::string greeting) {
  calls_.push_back({callee, std::move(dial), std::move(greeting)});
}

std::vector<Switchboard::Contact> Switchboard::advance(const std::vector<int>& others) {
  sleep_until_news(others);
  std::vector<Contact> contacts;
  for (auto call = calls_.begin(); call != calls_.end();) {
    std::optional<std::string> answer = call->advance();
    if (answer) contacts.push_back({std::move(call->line.socket), *answer, call->callee});
    call = answer ? calls_.erase(call) : call + 1;
  }

  accept_callers();
  for (Line& caller : callers_) {
    if (std::optional<std::string> greeting = caller.listen()) {
      contacts.push_back({std::move(caller.socket), std::move(*greeting), std::nullopt});
    }
  }
  std::erase_if(callers_, [](const Line& caller) { return !caller.socket; });
  // A real caller that is dropped here for being slow simply calls again.
  while (callers_.size() > kMaxStrangers) callers_.pop_front();
  return contacts;
}

void Switchboard::sleep_until_news(const std::vector<int>& others) const {
  Clock::time_point until = Clock::now() + kLongestPause;
  std::vector<pollfd> watched;
  const auto watch = [&](int file, int16_t events) { watched.push_back({file, events, 0}); };
  for (const int file : others) watch(file, POLLIN);
  for (const FileDescriptor* listener : listeners_) watch(listener->get(), POLLIN);
  for (const Line& caller : callers_) watch(caller.socket.get(), POLLIN);
  for (const Call& call : calls_) {
    watch(call.line.socket.get(), call.has_greeted ? POLLIN : POLLOUT);
    if (!call.line.socket) until = std::min(until, call.next_attempt);
  }
  poll(watched.data(), watched.size(), milliseconds_until(until));
}

// Only so many at a time, so that a flood can neither keep this busy nor use up the descriptors.
void Switchboard::accept_callers() {
  for (const FileDescriptor* listener : listeners_) {
    const auto accept = is_unix_socket(*listener) ? accept_from : accept_tcp;
    for (size_t i = 0; i < kMaxStrangers; ++i) {
      FileDescriptor socket = accept(*listener);
      if (!socket) break;
      callers_.push_back({std::move(socket)});
    }
  }
}

}  // namespace tarry::backend
