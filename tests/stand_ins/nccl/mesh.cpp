#include "tests/stand_ins/nccl/mesh.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "tests/stand_ins/emulator.h"

namespace tarry::stand_in::nccl {
namespace {

constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

// A socket that has been bound or connected to a rank's name, or -1.
int attached_socket(decltype(connect) attach, const std::string& id, int rank) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  (id + "-" + std::to_string(rank)).copy(address.sun_path + 1, sizeof address.sun_path - 1);
  const int fd = socket(AF_UNIX, SOCK_STREAM | kSocketFlags, 0);
  if (fd < 0) breach(std::string("NCCL: cannot make a socket: ") + std::strerror(errno));
  if (attach(fd, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0) return fd;
  close(fd);
  return -1;
}

void close_socket(int& fd) {
  if (fd >= 0) close(std::exchange(fd, -1));
}

}  // namespace

Mesh::Mesh(std::string id, int rank, int size)
    : id_(std::move(id)), rank_(rank), size_(size), outgoing_(size), gone_(size) {}

bool Mesh::open(const std::string& hello) {
  listener_ = attached_socket(bind, id_, rank_);
  if (listener_ < 0 || listen(listener_, SOMAXCONN) != 0) return false;
  for (int peer = 0; peer < size_; ++peer) post({peer, Topic::kHello}, hello);
  greeter_ = std::jthread([this](const std::stop_token& stop) {
    for (pump(); !is_flushed() && !stop.stop_requested(); pump()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  });
  return true;
}

void Mesh::close() {
  greeter_ = {};
  const std::lock_guard lock(mutex_);
  close_socket(listener_);
  for (Outgoing& link : outgoing_) close_socket(link.socket);
  for (Incoming& link : incoming_) close_socket(link.socket);
  std::ranges::fill(outgoing_, Outgoing{});
  inbox_.clear();
}

void Mesh::pump() {
  const std::lock_guard lock(mutex_);
  if (listener_ < 0) return;
  while (std::ssize(incoming_) < size_ - 1) {
    const int fd = accept4(listener_, nullptr, nullptr, kSocketFlags);
    if (fd < 0) break;
    incoming_.push_back({fd});
  }
  for (int peer = 0; peer < size_; ++peer) {
    Outgoing& link = outgoing_[peer];
    if (link.queue.empty()) continue;
    if (link.socket < 0) link.socket = attached_socket(connect, id_, peer);
    if (link.socket >= 0) write_to(link);
  }
  for (Incoming& link : incoming_) read_from(link);
}

void Mesh::write_to(Outgoing& link) {
  while (!link.queue.empty()) {
    const std::string& bytes = link.queue.front();
    const size_t left = bytes.size() - link.sent;
    const ssize_t count = send(link.socket, bytes.data() + link.sent, left, MSG_NOSIGNAL);
    if (count < 0 && errno == EAGAIN) return;
    link.sent += count < 0 ? left : count;  // What is meant for a rank that has gone is dropped.
    if (link.sent < bytes.size()) continue;
    link.queue.pop_front();
    link.sent = 0;
  }
}

void Mesh::read_from(Incoming& link) {
  while (link.socket >= 0) {
    const bool in_header = link.received < sizeof(Header);
    char* to = in_header ? reinterpret_cast<char*>(&link.header) + link.received
                         : link.message.data() + (link.received - sizeof(Header));
    const size_t wanted = sizeof(Header) + link.message.size() - link.received;
    const ssize_t count = recv(link.socket, to, wanted, 0);
    if (count < 0 && errno == EAGAIN) return;
    if (count <= 0) {
      const int peer = link.header.label.peer;
      if (peer >= 0 && peer < size_) gone_[peer] = true;
      return close_socket(link.socket);
    }
    link.received += count;
    if (link.received == sizeof(Header)) link.message.resize(link.header.bytes);
    if (link.received < sizeof(Header) + link.message.size()) continue;
    inbox_[link.header.label] = std::exchange(link.message, {});
    link.received = 0;
  }
}

void Mesh::post(const Label& label, std::string message) {
  const std::lock_guard lock(mutex_);
  if (label.peer == rank_) {
    inbox_[label] = std::move(message);
    return;
  }
  const Header header{{rank_, label.topic, label.sequence}, message.size()};
  message.insert(0, reinterpret_cast<const char*>(&header), sizeof header);
  outgoing_[label.peer].queue.push_back(std::move(message));
}

bool Mesh::has(const Label& label) {
  if (inbox_.contains(label)) return true;
  stranded_ |= gone_[label.peer];
  return false;
}

std::optional<std::string> Mesh::take(const Label& label) {
  const std::lock_guard lock(mutex_);
  if (!has(label)) return {};
  return std::move(inbox_.extract(label).mapped());
}

std::optional<std::vector<std::string>> Mesh::take_from_all(Topic topic, int64_t sequence) {
  const std::lock_guard lock(mutex_);
  bool complete = true;
  for (int peer = 0; peer < size_; ++peer) complete &= has({peer, topic, sequence});
  if (!complete) return {};
  std::vector<std::string> messages(size_);
  for (int peer = 0; peer < size_; ++peer) {
    messages[peer] = std::move(inbox_.extract({peer, topic, sequence}).mapped());
  }
  return messages;
}

bool Mesh::is_flushed() {
  const std::lock_guard lock(mutex_);
  return std::ranges::all_of(outgoing_, [](const Outgoing& link) { return link.queue.empty(); });
}

bool Mesh::all_are_leaving() {
  const std::lock_guard lock(mutex_);
  for (int peer = 0; peer < size_; ++peer) {
    if (!gone_[peer] && !inbox_.contains({peer, Topic::kGoodbye})) return false;
  }
  return true;
}

bool Mesh::is_stranded() {
  const std::lock_guard lock(mutex_);
  return stranded_;
}

}  // namespace tarry::stand_in::nccl
