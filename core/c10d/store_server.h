// The thread that serves a TCPStore's table.
//
// A client sends a request as a message whose tag is its patience in milliseconds, and then nothing
// until it has the answer. Its first message is the greeting, which comes back.
#pragma once

#include <list>
#include <thread>

#include "backend/transport/connection.h"
#include "backend/transport/tcp_socket.h"
#include "core/c10d/table.h"

namespace c10d::detail {

inline constexpr std::string_view kGreeting = "Tarry TCPStore 1";

// The tag of an answer. One that is done holds the words, and a refusal its reason.
enum Answer : uint8_t { kDone, kNotYet, kRefused };

class StoreServer {
 public:
  explicit StoreServer(const tarry::backend::Endpoint& endpoint);
  ~StoreServer();
  StoreServer(const StoreServer&) = delete;
  StoreServer& operator=(const StoreServer&) = delete;

  int port() const { return tarry::backend::local_endpoint(listener_).port; }

 private:
  struct Client {
    tarry::backend::Connection line;
    bool has_greeted = false;
    std::optional<Request> request = std::nullopt;  // Until it is answered.
    Clock::time_point deadline = {};
  };

  void serve() noexcept;
  // False once the server is to stop.
  bool await_news();
  // False if the client is gone, or has broken the rules.
  static bool hear(Client& client);
  void try_to_answer(Client& client);

  const tarry::backend::FileDescriptor listener_;
  const tarry::backend::FileDescriptor stop_;
  std::list<Client> clients_;
  Table table_;
  std::thread thread_;
};

}  // namespace c10d::detail
