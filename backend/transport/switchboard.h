// Opens connections with an exchange of greetings, over TCP and Unix sockets alike. Whoever sends
// junk or nothing is dropped, and holds nobody up.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/transport/posix.h"

namespace tarry::backend {

// Every greeting is padded to this size, so no byte of what follows it is ever read here.
inline constexpr size_t kGreetingBytes = 256;

// The first thing to send on a connection. False if the other end has gone.
bool send_greeting(const FileDescriptor& socket, std::string_view text);

class Switchboard {
 public:
  // Starts one attempt to connect, or gives nothing if it cannot.
  using Dial = std::function<FileDescriptor()>;

  // A connection whose other end has greeted. To refuse it, let it go.
  struct Contact {
    FileDescriptor socket;
    std::string greeting;
    std::optional<int> callee;  // Nothing for a caller, who now waits for send_greeting().
  };

  // The listener must outlive this.
  void answer_on(const FileDescriptor& listener) { listeners_.push_back(&listener); }
  // Dials and greets, again and again, until a greeting comes back. `callee` only labels it.
  void call(int callee, Dial dial, std::string greeting);

  // Sleeps until there is news, here or on one of `others`, but for some milliseconds at most. So
  // a loop around it can watch a deadline, or anything else that would make it give up.
  std::vector<Contact> advance(const std::vector<int>& others = {});

 private:
  struct Line {
    // Gives nothing until the greeting is whole. Closes the socket on anything but a greeting.
    std::optional<std::string> listen();

    FileDescriptor socket = {};
    std::string heard = {};
  };
  struct Call {
    // As Line::listen().
    std::optional<std::string> advance();

    int callee;
    Dial dial;
    std::string greeting;
    Line line = {};
    bool has_greeted = false;
    Clock::time_point next_attempt = {};
    std::chrono::milliseconds pause{1};
  };

  void sleep_until_news(const std::vector<int>& others) const;
  void accept_callers();

  std::vector<const FileDescriptor*> listeners_;
  std::vector<Call> calls_;
  std::deque<Line> callers_;  // Oldest first.
};

}  // namespace tarry::backend
