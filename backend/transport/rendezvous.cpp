// Each rank listens under its own name, calls the ranks below it and answers those above. The
// caller says hello first. Whatever else connects is dropped, and never holds a real rank up.
#include "backend/transport/rendezvous.h"

#include <poll.h>

#include <deque>
#include <optional>
#include <sstream>

#include "backend/transport/unix_socket.h"
#include "backend/transport/wording.h"

namespace tarry::backend {
namespace {

// Nothing announces that a name has been bound, so callers try again at this interval.
constexpr auto kRetryInterval = std::chrono::milliseconds(5);
constexpr size_t kMaxStrangers = 64;

struct Hello {
  int rank = 0;
  int world_size = 0;
};

std::string write_hello(Hello hello, const std::string& job) {
  return fmt::format("tarry 1 rank {} of {} in {}", hello.rank, hello.world_size, job);
}

std::optional<Hello> parse_hello(const std::string& text, const std::string& job) {
  Hello hello;
  std::string word;
  std::istringstream(text) >> word >> word >> word >> hello.rank >> word >> hello.world_size;
  return text == write_hello(hello, job) ? std::optional(hello) : std::nullopt;
}

class Rendezvous {
 public:
  explicit Rendezvous(const Settings& settings)
      : settings_(settings),
        hello_(write_hello({settings.rank, settings.world_size}, settings.job)),
        listener_(listen_on(name_of(settings.rank))),
        calls_(settings.rank),
        sockets_(settings.world_size) {
    if (!listener_) {
      fail("job",
           "another process is already rank {} of job \"{}\"; each rank needs its own RANK, and "
           "each job on a host its own TARRY_JOB or MASTER_PORT",
           settings.rank, settings.job);
    }
  }

  Meeting run() {
    const Clock::time_point deadline = Clock::now() + settings_.timeout;
    while (true) {
      for (int rank = 0; rank < settings_.rank; ++rank) call(rank);
      answer_callers();
      const std::vector<int> absent = absent_ranks();
      if (absent.empty()) break;
      if (Clock::now() >= deadline) {
        fail("job", "{} to join job \"{}\" of {} ranks on this host",
             timed_out(settings_.rank, settings_.timeout, absent), settings_.job,
             settings_.world_size);
      }
      sleep_until_news();
    }
    stop_listening(listener_);
    return {std::move(listener_), std::move(sockets_), std::vector<int>(settings_.world_size)};
  }

 private:
  std::string name_of(int rank) const { return socket_name(settings_.job, std::to_string(rank)); }

  // Gives nothing while the other end is silent. Closes the socket on anything but a hello.
  std::optional<Hello> read_hello(FileDescriptor& socket) const {
    std::string buffer(hello_.size() + 32, '\0');
    const Packet packet = receive_packet(socket, buffer);
    if (packet.status == SocketStatus::kWouldBlock) return std::nullopt;
    const std::optional<Hello> hello = parse_hello(std::string(packet.bytes), settings_.job);
    if (!hello) socket = {};
    return hello;
  }

  void call(int rank) {
    if (sockets_[rank]) return;
    FileDescriptor& socket = calls_[rank];
    if (!socket) {
      socket = connect_to(name_of(rank));
      if (!socket) return;
      send_packet(socket, hello_);
    }
    const std::optional<Hello> answer = read_hello(socket);
    if (!answer) return;
    if (answer->world_size != settings_.world_size) {
      fail("job", "WORLD_SIZE is {} on rank {}, but {} on rank {} of job \"{}\"",
           settings_.world_size, settings_.rank, answer->world_size, rank, settings_.job);
    }
    sockets_[rank] = std::move(socket);
  }

  void answer_callers() {
    for (size_t i = 0; i < kMaxStrangers; ++i) {
      FileDescriptor socket = accept_from(listener_);
      if (!socket) break;
      callers_.push_back(std::move(socket));
    }
    for (FileDescriptor& socket : callers_) {
      if (const std::optional<Hello> hello = read_hello(socket)) admit(*hello, std::move(socket));
    }
    std::erase_if(callers_, [](const FileDescriptor& socket) { return !socket; });
    // A real rank that is dropped here for being slow simply calls again.
    while (callers_.size() > kMaxStrangers) callers_.pop_front();
  }

  void admit(Hello caller, FileDescriptor socket) {
    if (caller.world_size != settings_.world_size) {
      send_packet(socket, hello_);  // So that it can report the difference.
    } else if (caller.rank > settings_.rank && caller.rank < settings_.world_size &&
               !sockets_[caller.rank] && send_packet(socket, hello_) == SocketStatus::kDone) {
      sockets_[caller.rank] = std::move(socket);
    }
  }

  std::vector<int> absent_ranks() const {
    std::vector<int> absent;
    for (int rank = 0; rank < settings_.world_size; ++rank) {
      if (rank != settings_.rank && !sockets_[rank]) absent.push_back(rank);
    }
    return absent;
  }

  void sleep_until_news() const {
    std::vector<pollfd> watched{{listener_.get(), POLLIN, 0}};
    for (const FileDescriptor& socket : calls_) watched.push_back({socket.get(), POLLIN, 0});
    for (const FileDescriptor& socket : callers_) watched.push_back({socket.get(), POLLIN, 0});
    poll(watched.data(), watched.size(), kRetryInterval.count());
  }

  const Settings& settings_;
  std::string hello_;
  FileDescriptor listener_;
  std::vector<FileDescriptor> calls_;    // To lower ranks that have yet to answer.
  std::deque<FileDescriptor> callers_;   // Accepted, and silent so far.
  std::vector<FileDescriptor> sockets_;  // To the ranks that have been met.
};

}  // namespace

Meeting meet_peers(const Settings& settings) {
  if (settings.world_size == 1) return {{}, std::vector<FileDescriptor>(1), {0}};
  if (settings.job.empty()) {
    fail("job",
         "WORLD_SIZE is {}, but the job has no name; start it with `tarry launch`, or give all "
         "ranks the same TARRY_JOB",
         settings.world_size);
  }
  return Rendezvous(settings).run();
}

}  // namespace tarry::backend
