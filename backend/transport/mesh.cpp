#include "backend/transport/mesh.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <numeric>

#include <tarry/error.h>

#include "backend/transport/blame.h"
#include "backend/transport/rendezvous.h"
#include "backend/transport/roll_call.h"
#include "backend/transport/wording.h"

namespace tarry::backend {
namespace {

// A message's tag is kFailureTag, one of these, or else its group above a byte for its purpose.
constexpr int64_t kLeaveTag = INT64_MIN + 1;
constexpr int64_t kQuestionTag = INT64_MIN + 2;
constexpr int64_t kAnswerTag = INT64_MIN + 3;
constexpr int64_t kPingTag = INT64_MIN + 4;
constexpr int64_t kPongTag = INT64_MIN + 5;
constexpr uint8_t kFilePurpose = 255;

// Long enough for a busy rank to turn its call sites into source lines.
constexpr auto kTimeToAnswer = std::chrono::seconds(2);

int64_t tag_of(int group, uint8_t purpose) { return int64_t{group} * 256 + purpose; }
int64_t tag_of(Channel channel) {
  return tag_of(channel.group, static_cast<uint8_t>(channel.purpose));
}

// These stand where a peer's rank would in an epoll event.
constexpr int kStop = -1;
constexpr int kQuestioned = -2;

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
  hosts_ = std::move(meeting.hosts);
  address_ = std::move(meeting.address);
  if (size() == 1) return;

  claim_ = std::move(meeting.claim);
  epoll_ = FileDescriptor(check_call(epoll_create1(EPOLL_CLOEXEC), "job", "create an epoll set"));
  failed_event_ = make_event();
  stop_event_ = make_event();
  question_event_ = make_event();
  uninherited_.add(claim_.get());
  const auto watch = [this](int file, int peer) {
    check_call(change_watch(epoll_, EPOLL_CTL_ADD, file, peer, EPOLLIN), "job", "watch a socket");
  };
  watch(stop_event_.get(), kStop);
  watch(question_event_.get(), kQuestioned);
  for (int peer = 0; peer < size(); ++peer) {
    if (peer == rank()) continue;
    watch(meeting.sockets[peer].get(), peer);
    uninherited_.add(meeting.sockets[peer].get());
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
  return std::move(receive_from_each({peer}, channel, waiting_for)[0]);
}

std::vector<std::optional<std::string>> Mesh::receive_from_each(
    const std::vector<int>& peers, Channel channel, const std::string& waiting_for,
    const std::function<bool()>& is_busy) {
  std::vector<std::optional<std::string>> texts;
  for (std::optional<Message>& message :
       receive_messages(peers, tag_of(channel), waiting_for, is_busy)) {
    texts.push_back(message ? std::optional(std::move(message->bytes)) : std::nullopt);
  }
  return texts;
}

bool Mesh::can_receive(int peer, Channel channel) {
  check_rank(peer);
  const Lock lock(mutex_);
  return has_news(peer, tag_of(channel));
}

std::optional<Message> Mesh::receive_file(int peer, int group, const std::string& waiting_for) {
  return std::move(receive_messages({peer}, tag_of(group, kFilePurpose), waiting_for)[0]);
}

void Mesh::set_witness(std::shared_ptr<Witness> witness) {
  const Lock lock(mutex_);
  witness_ = std::move(witness);
}

std::string Mesh::roll_call(std::vector<int> ranks) {
  if (ranks.empty()) {
    ranks.resize(size());
    std::iota(ranks.begin(), ranks.end(), 0);
  }
  Lock lock(mutex_);
  for (const int peer : ranks) {
    if (peer == rank()) continue;
    ++peers_[peer].questions;
    send(peer, {kQuestionTag});
  }
  const auto has_answered = [&](int peer) {
    return peers_[peer].answers == peers_[peer].questions;
  };
  changed_.wait_for(lock, kTimeToAnswer, [&] {
    return failed_ || std::ranges::all_of(ranks, [&](int peer) {
             return has_answered(peer) || !peers_[peer].connection.is_open();
           });
  });
  if (failed_) return "";  // Another reason stands already.

  RollCall answers;
  for (const int peer : ranks) {
    answers[peer] = has_answered(peer) ? std::optional(peers_[peer].latest_answer) : std::nullopt;
  }
  const std::shared_ptr<Witness> witness = witness_;
  lock.unlock();
  if (witness && answers.contains(rank())) answers[rank()] = witness->whereabouts();
  return describe(answers, witness.get());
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
  const auto is_over = [&] { return failed_ || std::ranges::all_of(peers_, is_done); };
  while (!is_over()) {
    const Clock::time_point pinged = Clock::now();
    for (int peer = 0; peer < size(); ++peer) {
      if (!is_done(peers_[peer])) send(peer, {kPingTag});
    }
    if (changed_.wait_for(lock, timeout(), is_over)) return;
    std::vector<int> silent;
    for (int peer = 0; peer < size(); ++peer) {
      if (!is_done(peers_[peer]) && peers_[peer].last_ponged < pinged) silent.push_back(peer);
    }
    if (!silent.empty()) time_out(lock, silent, "the end of the job");
  }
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

std::vector<std::optional<Message>> Mesh::receive_messages(const std::vector<int>& peers,
                                                           int64_t tag,
                                                           const std::string& waiting_for,
                                                           const std::function<bool()>& is_busy) {
  for (const int peer : peers) check_rank(peer);
  Clock::time_point deadline = Clock::now() + timeout();
  std::vector<std::optional<Message>> messages;
  Lock lock(mutex_);
  for (auto peer = peers.begin(); peer != peers.end(); ++peer) {
    while (!has_news(*peer, tag) && !failed_ && is_busy && is_busy()) {
      await_news(lock, *peer, tag, Clock::now() + timeout() / 16);
      deadline = Clock::now() + timeout();
    }
    if (!await_news(lock, *peer, tag, deadline)) {
      std::vector<int> absent(peer, peers.end());
      std::erase_if(absent, [&](int each) { return has_news(each, tag); });
      if (!failed_) time_out(lock, absent, waiting_for);
      lock.unlock();  // The terminate handler needs it, and nothing unwinds before that.
      throw Error(failure_);
    }
    std::deque<Message>& queue = peers_[*peer].inbox[tag];
    messages.push_back(queue.empty() ? std::nullopt : std::optional(std::move(queue.front())));
    if (!queue.empty()) queue.pop_front();
  }
  return messages;
}

bool Mesh::has_news(int peer, int64_t tag) {
  return !peers_[peer].inbox[tag].empty() || peers_[peer].has_left;
}

// False if the job fails or the deadline passes first.
bool Mesh::await_news(Lock& lock, int peer, int64_t tag, Clock::time_point deadline) {
  const Peer& from = peers_[peer];
  while (true) {
    if (!has_news(peer, tag) && !from.is_borrowed) read_from(peer);
    if (has_news(peer, tag)) return true;
    if (failed_ || Clock::now() >= deadline) return false;
    if (from.is_borrowed || peer == rank()) {
      changed_.wait_until(lock, deadline);
    } else {
      await_input(lock, peer, deadline);
    }
  }
}

void Mesh::time_out(Lock& lock, const std::vector<int>& absent, const std::string& waiting_for) {
  lock.unlock();
  const std::string whereabouts = roll_call();
  lock.lock();
  start_failure(rank(), fmt::format("[job] {}: {}{}", timed_out(rank(), timeout(), absent),
                                    waiting_for, whereabouts));
}

void Mesh::serve() noexcept {
  while (true) {
    epoll_event event{};
    if (epoll_wait(epoll_.get(), &event, 1, -1) < 1) continue;
    const int peer = event.data.fd;
    if (peer == kStop) return;
    if (peer == kQuestioned) {
      answer_questions();
      continue;
    }

    const Lock lock(mutex_);
    peers_[peer].connection.flush();
    // A borrower would sleep through a message taken from under it, but not through a hang-up.
    if (!peers_[peer].is_borrowed || (event.events & EPOLLHUP) != 0) read_from(peer);
    update_watch(peer);
    changed_.notify_all();
  }
}

void Mesh::answer_questions() {
  eventfd_t count = 0;
  eventfd_read(question_event_.get(), &count);
  Lock lock(mutex_);
  const std::vector<int> askers = std::exchange(askers_, {});
  const std::shared_ptr<Witness> witness = witness_;
  lock.unlock();
  const std::string answer = witness ? witness->whereabouts() : "";
  lock.lock();
  for (const int asker : askers) send(asker, {kAnswerTag, answer});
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
  Peer& from = peers_[peer];
  switch (message.tag) {
    case kFailureTag: {
      const Failure failure = decode_failure(message.bytes);
      return start_failure(failure.culprit, failure.reason);
    }
    case kLeaveTag: from.has_left = true; return announce_bad_news();
    case kPingTag: return send(peer, {kPongTag});
    case kPongTag: from.last_ponged = Clock::now(); return;
    case kQuestionTag:
      askers_.push_back(peer);
      eventfd_write(question_event_.get(), 1);
      return;
    case kAnswerTag:
      ++from.answers;
      from.latest_answer = std::move(message.bytes);
      break;
    default: from.inbox[message.tag].push_back(std::move(message));
  }
  changed_.notify_all();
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

// Every rank passes the reason on. Otherwise a third rank might see this one exit before it heard
// from the first, and take the exit for the cause.
void Mesh::start_failure(int culprit, const std::string& reason) {
  if (failed_) return;
  if (size() > 1) blame(settings_.launcher, culprit);
  failure_ = reason.substr(0, kMaxMessageBytes / 2);
  for (int peer = 0; peer < size(); ++peer) {
    if (peer != rank()) send(peer, {kFailureTag, encode({culprit, failure_})});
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
