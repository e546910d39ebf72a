#include <poll.h>
#include <sys/socket.h>
#include <tarry/c10d/stores.h>
#include <tarry/error.h>

#include <mutex>

#include "core/c10d/store_server.h"
#include "core/record/call.h"

namespace c10d {
namespace {

using namespace detail;
using namespace std::chrono_literals;
using namespace tarry::backend;
using tarry::fail;

// Beyond any wait that the request itself asks for.
constexpr auto kTimeToAnswer = 10s;

bool await(int socket, int16_t events, Clock::time_point deadline) {
  pollfd watched{socket, events, 0};
  while (poll(&watched, 1, milliseconds_until(deadline)) < 1) {
    if (Clock::now() >= deadline) return false;
  }
  return true;
}

// Empty if nobody answers.
FileDescriptor dial(const Endpoint& endpoint, Clock::time_point deadline) {
  FileDescriptor socket = connect_tcp(endpoint);
  if (!socket || !await(socket.get(), POLLOUT, deadline)) return {};
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  return error == 0 ? std::move(socket) : FileDescriptor();
}

class TcpKeeper final : public Keeper {
 public:
  TcpKeeper(const std::string& host, const TCPStoreOptions& options) {
    std::vector<std::string> addresses = resolve(host);
    endpoint_ = {addresses.front(), options.port};
    if (options.isServer) {
      const auto own = std::ranges::find_if(addresses, is_local);
      if (own == addresses.end()) fail("TCPStore", "\"{}\" is not an address of this host", host);
      server_.emplace(Endpoint{*own, options.port});
      endpoint_ = {*own, server_->port()};
      addresses = {endpoint_.address};
    }
    const Clock::time_point deadline = deadline_after(options.timeout);
    for (size_t attempt = 0; Clock::now() < deadline || attempt == 0; ++attempt) {
      endpoint_.address = addresses[attempt % addresses.size()];
      if (FileDescriptor socket = dial(endpoint_, std::min(deadline, Clock::now() + 5s))) {
        idle_.push_back(greet(std::move(socket)));
        return;
      }
      std::this_thread::sleep_for(std::min<size_t>(1 + attempt, 100) * 1ms);
    }
    fail("TCPStore", "timed out after {} ms calling {}", options.timeout.count(), describe());
  }

  int port() const { return endpoint_.port; }

  Reply execute(const Request& request, Clock::time_point deadline) override {
    const auto patience = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    Message question{patience.count(), encode(request)};
    if (question.bytes.size() > kMaxMessageBytes) {
      fail("TCPStore", "a request has {} bytes, but the limit is 64 MiB", question.bytes.size());
    }
    Connection line = take_line();
    const Message answer = exchange(line, std::move(question), deadline + kTimeToAnswer);
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(line));
    if (answer.tag == kRefused) throw tarry::Error(answer.bytes);
    return answer.tag == kDone ? Reply(decode_words(answer.bytes)) : std::nullopt;
  }

  std::string describe() const override { return "the TCPStore at " + to_string(endpoint_); }

 private:
  // Each call has a line to itself, so that a thread that waits holds up no other.
  Connection take_line() {
    if (const std::lock_guard lock(mutex_); !idle_.empty()) {
      Connection line = std::move(idle_.back());
      idle_.pop_back();
      return line;
    }
    FileDescriptor socket = dial(endpoint_, Clock::now() + kTimeToAnswer);
    if (!socket) fail("TCPStore", "{} has gone", describe());
    return greet(std::move(socket));
  }

  Connection greet(FileDescriptor socket) const {
    Connection line(std::move(socket));
    try {
      const Message answer =
          exchange(line, {-1, std::string(kGreeting)}, deadline_after(kTimeToAnswer));
      if (answer.bytes == kGreeting) return line;
    } catch (const tarry::Error&) {  // NOLINT(bugprone-empty-catch): the error below says more.
    }
    fail("TCPStore",
         "what listens at {} is not a TCPStore of Tarry's; under torchrun, take a port "
         "other than MASTER_PORT",
         to_string(endpoint_));
  }

  Message exchange(Connection& line, Message question, Clock::time_point deadline) const {
    line.send(std::move(question));
    while (await(line.socket(), line.has_backlog() ? POLLIN | POLLOUT : POLLIN, deadline)) {
      line.flush();
      if (std::optional<Message> answer = line.receive()) return std::move(*answer);
      if (!line.is_open()) fail("TCPStore", "{} has gone", describe());
    }
    fail("TCPStore", "{} does not answer", describe());
  }

  std::optional<StoreServer> server_;
  Endpoint endpoint_;
  std::mutex mutex_;
  std::list<Connection> idle_;
};

}  // namespace

TCPStore::TCPStore(std::string host, const TCPStoreOptions& options)
    : host_(std::move(host)), options_(options) {
  TARRY_CALL("TCPStore");
  flush_for_store(/*will_wait=*/!options.isServer);
  timeout_ = options.timeout;
  auto keeper = std::make_shared<TcpKeeper>(host_, options);
  options_.port = keeper->port();
  keeper_ = std::move(keeper);
  if (options.waitWorkers) waitForWorkers();
}

void TCPStore::waitForWorkers() {
  TARRY_CALL("TCPStore::waitForWorkers");
  // A client that does not know the number still counts towards it.
  if (options_.isServer && !options_.numWorkers) return;
  keeper_->execute({Request::kAdd, {"workers", "1"}}, deadline_after(timeout_));
  if (!options_.isServer || !options_.numWorkers) return;
  const std::string count = std::to_string(*options_.numWorkers);
  if (!execute_in_job(*keeper_, {Request::kAwaitCount, {"workers", count}},
                      deadline_after(timeout_))) {
    fail("TCPStore", "timed out after {} ms waiting for {} workers to call {}", timeout_.count(),
         count, keeper_->describe());
  }
}

}  // namespace c10d
