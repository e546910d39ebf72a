#include "backend/transport/mesh.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <tarry/error.h>

#include "backend/transport/blame.h"
#include "backend/transport/rendezvous.h"
#include "backend/transport/wording.h"

namespace tarry::backend {
namespace {

// A message's tag is one of these, or else its group above a byte for its purpose.
constexpr int64_t kFailureTag = INT64_MIN;
constexpr int64_t kLeaveTag = INT64_MIN + 1;
constexpr uint8_t kFilePurpose = 255;

int64_t tag_of(int group, uint8_t purpose) { return int64_t{group} * 256 + purpose; }
int64_t tag_of(Channel channel) {
  return tag_of(channel.group, static_cast<uint8_t>(channel.purpose));
}

// Stands where a peer's rank would in an epoll event.
constexpr int kStop = -1;

int change_watch(const FileDescriptor& epoll, int change, int file, int peer, uint32_t events) {
  epoll_event event{};
  event.events = events;
  event.data.fd = peer;
  return epoll_ctl(epoll.get(), change, file, &event);
}

FileDescriptor make_event() {
  return FileDescriptor(check_call(eventfd(0, EFD_CLOEXEC), "job", "create an event"));
}

}  // namespace

Mesh::Mesh(Settings settings) : settings_(std::move(settings)), peers_(size()) {
  Meeting meeting = meet_peers(settings_);
  if (size() == 1) return;

  claim_ = std::move(meeting.claim);
  epoll_ = FileDescriptor(check_call(epoll_create1(EPOLL_CLOEXEC), "job", "create an epoll set"));
  failed_event_ = make_event();
  stop_event_ = make_event();
  const auto watch = [this](int file, int peer) {
    check_call(change_watch(epoll_, EPOLL_CTL_ADD, file, peer, EPOLLIN), "job", "watch a socket");
  };
  watch(stop_event_.get(), kStop);
  for (int peer = 0; peer < size(); ++peer) {
    if (peer == rank()) continue;
    watch(meeting.sockets[peer].get(), peer);
    peers_[peer].connection = Connection(std::move(meeting.sockets[peer]));
    peers_[peer].watched_events = EPOLLIN;
  }
  thread_ = std::thread([this] { serve(); });
}

Mesh::~Mesh() {
  if (!thread_.joinable()) return;
  eventfd_write(stop_event_.get(), 1);
  thread_.join();
}

void Mesh::post(int peer, Channel channel, std::string message) {
  post_message(peer, {tag_of(channel), std::move(message)});
}

void Mesh::post_file(int peer, int group, std::string note, FileDescriptor file) {
  post_message(peer, {tag_of(group, kFilePurpose), std::move(note), std::move(file)});
}

std::optional<std::string> Mesh::receive(int peer, Channel channel,
                                         const std::string& waiting_for) {
  std::optional<Message> message = receive_message(peer, tag_of(channel), waiting_for);
  if (!message) return std::nullopt;
  return std::move(message->bytes);
}

bool Mesh::can_receive(int peer, Channel channel) {
  check_rank(peer);
  const Lock lock(mutex_);
  return !peers_[peer].inbox[tag_of(channel)].empty() || peers_[peer].has_left;
}

std::optional<Message> Mesh::receive_file(int peer, int group, const std::string& waiting_for) {
  return receive_message(peer, tag_of(group, kFilePurpose), waiting_for);
}

void Mesh::fail(const std::string& reason) {
  const Lock lock(mutex_);
  start_failure(rank(), reason);
}

std::optional<std::string> Mesh::failure() const {
  if (!failed_) return std::nullopt;
  return failure_;
}

void Mesh::leave() {
  Lock lock(mutex_);
  if (!has_left(rank())) {
    for (int peer = 0; peer < size(); ++peer) send(peer, {kLeaveTag});
  }
  // Going with a backlog would take this rank's own farewell with it.
  const auto is_done = [](const Peer& peer) {
    return peer.has_left && !peer.connection.has_backlog();
  };
  changed_.wait(lock,
                [&] { return failed_ || std::all_of(peers_.begin(), peers_.end(), is_done); });
}

void Mesh::add_listener(Listener* listener) {
  const Lock lock(mutex_);
  listeners_.push_back(listener);
}

void Mesh::remove_listener(Listener* listener) {
  const Lock lock(mutex_);
  std::erase(listeners_, listener);
}

void Mesh::check_rank(int peer) const {
  if (peer < 0 || peer >= size()) {
    tarry::fail("job", "there is no rank {} in a job of {} ranks", peer, size());
  }
}

void Mesh::post_message(int peer, Message message) {
  check_rank(peer);
  if (message.bytes.size() > kMaxMessageBytes) {
    tarry::fail("job", "a control message has {} bytes, but the limit is {}", message.bytes.size(),
                kMaxMessageBytes);
  }
  const Lock lock(mutex_);
  send(peer, std::move(message));
}

std::optional<Message> Mesh::receive_message(int peer, int64_t tag,
                                             const std::string& waiting_for) {
  check_rank(peer);
  const Clock::time_point deadline = Clock::now() + timeout();
  Lock lock(mutex_);
  Peer& from = peers_[peer];
  std::deque<Message>& queue = from.inbox[tag];
  while (true) {
    if (queue.empty() && !from.is_borrowed) read_from(peer);
    if (!queue.empty()) break;
    if (from.has_left) return std::nullopt;
    if (failed_) throw Error(failure_);
    if (Clock::now() >= deadline) {
      start_failure(rank(),
                    fmt::format("[job] {}: {}", timed_out(rank(), timeout(), {peer}), waiting_for));
    } else if (from.is_borrowed || peer == rank()) {
      changed_.wait_until(lock, deadline);
    } else {
      await_input(lock, peer, deadline);
    }
  }
  Message message = std::move(queue.front());
  queue.pop_front();
  return message;
}

void Mesh::serve() noexcept {
  while (true) {
    epoll_event event{};
    if (epoll_wait(epoll_.get(), &event, 1, -1) < 1) continue;
    const int peer = event.data.fd;
    if (peer == kStop) return;

    const Lock lock(mutex_);
    peers_[peer].connection.flush();
    // A borrower would sleep through a message taken from under it, but not through a hang-up.
    if (!peers_[peer].is_borrowed || (event.events & EPOLLHUP) != 0) read_from(peer);
    update_watch(peer);
    changed_.notify_all();
  }
}

void Mesh::send(int peer, Message message) {
  if (peer == rank()) return deliver(peer, std::move(message));
  peers_[peer].connection.send(std::move(message));
  update_watch(peer);
}

void Mesh::read_from(int peer) {
  Connection& connection = peers_[peer].connection;
  if (!connection.is_open()) return;
  while (std::optional<Message> message = connection.receive()) deliver(peer, std::move(*message));
  if (connection.is_open()) return;

  change_watch(epoll_, EPOLL_CTL_DEL, connection.socket(), peer, 0);
  if (!has_left(peer)) {
    start_failure(peer, fmt::format("[job] rank {} died without leaving the job", peer));
  }
  changed_.notify_all();
}

void Mesh::deliver(int peer, Message message) {
  if (message.tag == kFailureTag) {
    spread_failure(message.bytes);
  } else if (message.tag == kLeaveTag) {
    peers_[peer].has_left = true;
    announce_bad_news();
  } else {
    peers_[peer].inbox[message.tag].push_back(std::move(message));
    changed_.notify_all();
  }
}

void Mesh::await_input(Lock& lock, int peer, Clock::time_point deadline) {
  pollfd watched[] = {{peers_[peer].connection.socket(), POLLIN, 0},
                      {failed_event_.get(), POLLIN, 0}};
  peers_[peer].is_borrowed = true;
  update_watch(peer);
  lock.unlock();
  poll(watched, std::size(watched), milliseconds_until(deadline));
  lock.lock();
  peers_[peer].is_borrowed = false;
  read_from(peer);  // Before the background thread can be woken for it.
  update_watch(peer);
  changed_.notify_all();
}

void Mesh::update_watch(int peer) {
  Peer& state = peers_[peer];
  uint32_t events = 0;
  if (!state.is_borrowed) events |= EPOLLIN;
  if (state.connection.has_backlog()) events |= EPOLLOUT;
  if (!state.connection.is_open() || events == state.watched_events) return;
  change_watch(epoll_, EPOLL_CTL_MOD, state.connection.socket(), peer, events);
  state.watched_events = events;
}

void Mesh::start_failure(int culprit, const std::string& reason) {
  if (!failed_ && size() > 1) blame(settings_.job, culprit);
  spread_failure(reason);
}

// Every rank passes the reason on. Otherwise a third rank might see this one exit before it heard
// from the first, and take the exit for the cause.
void Mesh::spread_failure(const std::string& reason) {
  if (failed_) return;
  failure_ = reason.substr(0, kMaxMessageBytes);
  for (int peer = 0; peer < size(); ++peer) {
    if (peer != rank()) send(peer, {kFailureTag, failure_});
  }
  failed_ = true;
  if (failed_event_) eventfd_write(failed_event_.get(), 1);
  announce_bad_news();
}

void Mesh::announce_bad_news() {
  for (Listener* listener : listeners_) listener->on_bad_news();
  changed_.notify_all();
}

}  // namespace tarry::backend
