// Rank 0 leads. Each other rank calls it at the venue and says where it listens. Rank 0 hands out
// the directory, with a secret, every two ranks connect, and rank 0 gives the word to go. Until
// then the lines to rank 0 stay open, so that whatever fails one rank fails all, for the same
// reason.
#include "backend/transport/rendezvous.h"

#include <numeric>
#include <set>
#include <sstream>

#include <tarry/error.h>

#include "backend/transport/blame.h"
#include "backend/transport/connection.h"
#include "backend/transport/directory.h"
#include "backend/transport/pairing.h"
#include "backend/transport/unix_socket.h"
#include "backend/transport/venue.h"
#include "backend/transport/wording.h"

namespace tarry::backend {
namespace {

// The tags of messages on the lines to rank 0, beside kFailureTag.
enum Tag : uint8_t { kListing, kDirectory, kReady, kGo, kTimeIsUp, kPing, kPong };

constexpr auto kTimeToAnswer = std::chrono::seconds(1);
constexpr std::string_view kTaken = "taken";

// For some milliseconds at most.
void await_input(const std::vector<int>& sockets) { Switchboard().advance(sockets); }

struct Hello {
  int rank = 0;
  int world_size = 0;
};

std::string write_hello(Hello hello, const std::string& job) {
  return fmt::format("rank {} of {} in {}", hello.rank, hello.world_size, short_name(job));
}

std::optional<Hello> parse_hello(const std::string& text, const std::string& job) {
  Hello hello;
  std::string word;
  std::istringstream(text) >> word >> hello.rank >> word >> hello.world_size;
  return text == write_hello(hello, job) ? std::optional(hello) : std::nullopt;
}

// A rank whose time is up.
struct Waiter {
  int rank = 0;
  std::chrono::milliseconds timeout{};
};

// What rank 0 and the others have in common.
class Attendee {
 public:
  virtual ~Attendee() = default;

  Meeting run() {
    try {
      return attend();
    } catch (const Error& error) {
      blame(settings_.launcher, culprit_);
      spread(encode(Failure{culprit_, error.what()}));
      throw;
    }
  }

 protected:
  explicit Attendee(const Settings& settings)
      : settings_(settings),
        deadline_(Clock::now() + settings.timeout),
        venue_(Venue::of(settings, deadline_)),
        claim_(listen_on(venue_->own_name())) {
    if (!claim_) fail_as_duplicate();
  }

  [[noreturn]] void fail_as_duplicate() const {
    fail("job",
         "another process is already rank {} of job \"{}\"; each rank needs its own RANK, and "
         "each job on a host its own TARRY_JOB or MASTER_PORT",
         settings_.rank, settings_.job);
  }

  std::string hello() const {
    return write_hello({settings_.rank, settings_.world_size}, settings_.job);
  }

  // Opens the door to other hosts, if there are any.
  Listing introduce_self(const FileDescriptor& venue_socket) {
    const std::string address = venue_->own_address(venue_socket);
    if (address.empty()) return {venue_->own_name()};
    tcp_listener_ = listen_tcp({address, 0});
    return Listing::here(venue_->own_name(), local_endpoint(tcp_listener_), settings_.host);
  }

  Pairing start_pairing(const Directory& directory) const {
    std::vector<int> ranks(settings_.world_size);
    std::iota(ranks.begin(), ranks.end(), 0);
    std::vector<const FileDescriptor*> listeners{&claim_};
    if (tcp_listener_) listeners.push_back(&tcp_listener_);
    const auto dial = [&directory, hosts = directory.hosts(), own = settings_.rank](int peer) {
      const Listing& listing = directory.listings[peer];
      return hosts[peer] == hosts[own] ? connect_to(listing.socket_name)
                                       : connect_tcp(listing.endpoint);
    };
    return {settings_.rank, ranks, directory.secret, listeners, dial};
  }

  std::vector<FileDescriptor> sockets_of(Pairing& pairing) const {
    std::vector<FileDescriptor> sockets(settings_.world_size);
    for (int rank = 0; rank < settings_.world_size; ++rank) {
      if (rank != settings_.rank) sockets[rank] = pairing.take(rank);
    }
    return sockets;
  }

  Meeting conclude(const Directory& directory, std::vector<FileDescriptor> sockets) {
    stop_listening(claim_);
    Meeting meeting{std::move(claim_), std::move(sockets), directory.hosts()};
    if (std::ranges::max(meeting.hosts) > 0) {
      meeting.address = directory.listings[settings_.rank].endpoint.address;
    }
    return meeting;
  }

  std::string the_job() const {
    return fmt::format("job \"{}\" of {} ranks {}", settings_.job, settings_.world_size,
                       venue_->describe());
  }

  Waiter self() const { return {settings_.rank, settings_.timeout}; }

  Failure death_of(int rank) const {
    return {rank, fmt::format("[job] rank {} died while joining {}", rank, the_job())};
  }

  Failure absence_of(const std::vector<int>& absent, Waiter waiter) const {
    return {absent.front(), fmt::format("[job] {} to join {}",
                                        timed_out(waiter.rank, waiter.timeout, absent), the_job())};
  }

  [[noreturn]] void give_up(const Failure& failure) {
    culprit_ = failure.culprit;
    throw Error(failure.reason);
  }

  const Settings& settings_;
  const Clock::time_point deadline_;
  const std::unique_ptr<Venue> venue_;

 private:
  virtual Meeting attend() = 0;
  virtual void spread(const std::string& failure) = 0;

  FileDescriptor claim_;
  FileDescriptor tcp_listener_;
  int culprit_ = settings_.rank;
};

class Leader final : public Attendee {
 public:
  explicit Leader(const Settings& settings)
      : Attendee(settings),
        directory_{make_secret(), std::vector<Listing>(settings.world_size)},
        lines_(settings.world_size) {}

 private:
  Meeting attend() override {
    gather();
    directory_.check_addresses();
    tell_all(kDirectory, encode(directory_));
    Pairing pairing = start_pairing(directory_);
    // A rank is ready once it has met all, so by then this one has too.
    while (!yet_to_send(kReady).empty()) {
      if (const auto waiter = out_of_time()) give_up(find_what_stalls(*waiter));
      pairing.advance(sockets());
      read_lines();
    }
    tell_all(kGo);
    return conclude(directory_, sockets_of(pairing));
  }

  void spread(const std::string& failure) override { tell_all(kFailureTag, failure); }

  void gather() {
    const FileDescriptor listener = venue_->open();
    directory_.listings[0] = introduce_self(listener);
    Switchboard switchboard;
    switchboard.answer_on(listener);
    for (auto absent = yet_to_send(kListing); !absent.empty(); absent = yet_to_send(kListing)) {
      if (const auto waiter = out_of_time()) give_up(absence_of(absent, *waiter));
      for (Switchboard::Contact& caller : switchboard.advance(sockets())) admit(std::move(caller));
      read_lines();
    }
  }

  // A misfit is told what is wrong, and fails alone: it may belong to another job of the same name.
  void admit(Switchboard::Contact caller) {
    const std::optional<Hello> other = parse_hello(caller.greeting, settings_.job);
    if (!other || other->rank < 1 || other->rank >= other->world_size) return;
    const bool fits = other->world_size == settings_.world_size;
    if (fits && lines_[other->rank].is_open()) {
      send_greeting(caller.socket, kTaken);
    } else if (send_greeting(caller.socket, hello()) && fits) {
      lines_[other->rank] = Connection(std::move(caller.socket));
    }
  }

  void read_lines() {
    for (int rank = 1; rank < settings_.world_size; ++rank) {
      Connection& line = lines_[rank];
      if (!line.is_open()) continue;
      line.flush();
      while (const std::optional<Message> message = line.receive()) {
        if (message->tag == kFailureTag) give_up(decode_failure(message->bytes));
        if (message->tag == kListing) directory_.listings[rank] = decode_listing(message->bytes);
        if (message->tag == kTimeIsUp) {
          waiter_ = {rank,
                     std::chrono::milliseconds(std::strtoll(message->bytes.c_str(), nullptr, 10))};
        }
        senders_[message->tag].insert(rank);
      }
      if (!line.is_open()) give_up(death_of(rank));
    }
  }

  std::vector<int> yet_to_send(Tag tag) {
    std::vector<int> ranks;
    for (int rank = 1; rank < settings_.world_size; ++rank) {
      if (!senders_[tag].contains(rank)) ranks.push_back(rank);
    }
    return ranks;
  }

  std::optional<Waiter> out_of_time() const { return Clock::now() >= deadline_ ? self() : waiter_; }

  // One stopped rank keeps all others from being ready, so see who still answers.
  Failure find_what_stalls(Waiter waiter) {
    const std::vector<int> unready = yet_to_send(kReady);
    tell_all(kPing);
    const Clock::time_point until = Clock::now() + kTimeToAnswer;
    while (Clock::now() < until && !yet_to_send(kPong).empty()) {
      await_input(sockets());
      read_lines();
    }
    if (const auto silent = yet_to_send(kPong); !silent.empty()) return absence_of(silent, waiter);
    Failure failure = absence_of(unready, waiter);
    failure.reason +=
        ". All ranks reached rank 0, but not each other; check TARRY_INTERFACE and any firewall";
    return failure;
  }

  void tell_all(int64_t tag, const std::string& bytes = "") {
    for (Connection& line : lines_) line.send({tag, bytes});
  }

  std::vector<int> sockets() const {
    std::vector<int> sockets;
    sockets.reserve(lines_.size());
    for (const Connection& line : lines_) sockets.push_back(line.socket());
    return sockets;
  }

  Directory directory_;
  std::vector<Connection> lines_;             // By rank.
  std::map<int64_t, std::set<int>> senders_;  // By tag: the ranks that have sent one.
  std::optional<Waiter> waiter_;
};

class Follower final : public Attendee {
 public:
  explicit Follower(const Settings& settings) : Attendee(settings) {}

 private:
  Meeting attend() override {
    line_ = Connection(call_leader());
    line_.send({kListing, encode(introduce_self(line_.file()))});
    std::optional<std::string> table;
    while (!(table = receive(kDirectory))) await_input({line_.socket()});

    const Directory directory = decode_directory(*table, settings_.world_size);
    Pairing pairing = start_pairing(directory);
    while (!pairing.absent().empty()) {
      pairing.advance({line_.socket()});
      if (receive(kGo)) fail("job", "rank 0 started the job before all ranks had met");
    }
    peers_ = sockets_of(pairing);
    line_.send({kReady});
    while (!receive(kGo)) await_input({line_.socket()});
    return conclude(directory, std::move(peers_));
  }

  // Rank 0 may have got the word to some ranks only. Those must not take this one for the cause.
  void spread(const std::string& failure) override {
    line_.send({kFailureTag, failure});
    for (FileDescriptor& peer : peers_) Connection(std::move(peer)).send({kFailureTag, failure});
  }

  FileDescriptor call_leader() {
    Switchboard switchboard;
    const auto call = [&] {
      switchboard.call(
          0, [this] { return venue_->dial(); }, hello());
    };
    call();
    while (Clock::now() < deadline_) {
      for (Switchboard::Contact& leader : switchboard.advance()) {
        if (is_welcome(leader.greeting)) return std::move(leader.socket);
        call();
      }
    }
    give_up(absence_of(venue_->absent_ranks(), self()));
  }

  bool is_welcome(const std::string& answer) const {
    if (answer == kTaken) fail_as_duplicate();
    const std::optional<Hello> leader = parse_hello(answer, settings_.job);
    if (leader && leader->world_size != settings_.world_size) {
      fail("job", "WORLD_SIZE is {} on rank {}, but {} on rank 0 of job \"{}\"",
           settings_.world_size, settings_.rank, leader->world_size, settings_.job);
    }
    return leader.has_value();
  }

  // That message, if it has come. Deals with all others, and with the time.
  std::optional<std::string> receive(Tag tag) {
    while (std::optional<Message> message = line_.receive()) {
      if (message->tag == tag) return std::move(message->bytes);
      if (message->tag == kFailureTag) give_up(decode_failure(message->bytes));
      if (message->tag == kPing) line_.send({kPong});
    }
    if (!line_.is_open()) give_up(death_of(0));
    // Only rank 0 knows who is absent, so it has the last word unless it is silent itself.
    if (Clock::now() >= deadline_ && last_chance_ == Clock::time_point::max()) {
      line_.send({kTimeIsUp, std::to_string(settings_.timeout.count())});
      last_chance_ = Clock::now() + 2 * kTimeToAnswer;
    }
    if (Clock::now() >= last_chance_) give_up(absence_of({0}, self()));
    return std::nullopt;
  }

  Connection line_;
  std::vector<FileDescriptor> peers_;  // By rank, once all have been met.
  Clock::time_point last_chance_ = Clock::time_point::max();
};

}  // namespace

Meeting meet_peers(const Settings& settings) {
  if (settings.world_size == 1) return {{}, std::vector<FileDescriptor>(1), {0}};
  return settings.rank == 0 ? Leader(settings).run() : Follower(settings).run();
}

}  // namespace tarry::backend
