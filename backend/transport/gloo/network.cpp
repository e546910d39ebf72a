#include "backend/transport/gloo/network.h"

#include <sys/socket.h>

#include <numeric>
#include <sstream>

#include <tarry/error.h>

#include "backend/transport/pairing.h"
#include "backend/transport/tcp_socket.h"
#include "backend/transport/wording.h"

namespace tarry::backend::gloo {
namespace {

// Gives every rank's message, by rank.
std::vector<std::string> tell_everyone(Mesh& mesh, const std::string& message,
                                       const std::string& waiting_for) {
  std::vector<int> ranks(mesh.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  for (const int rank : ranks) mesh.post(rank, kJobSetup, message);
  std::vector<std::string> messages;
  for (std::optional<std::string>& each : mesh.receive_from_each(ranks, kJobSetup, waiting_for)) {
    if (!each) fail("job", "rank {} left the job while it was being set up", messages.size());
    messages.push_back(std::move(*each));
  }
  return messages;
}

// What each rank tells the others. The secret that counts is rank 0's.
struct Card {
  static Card parse(const std::string& text) {
    Card card;
    std::istringstream(text) >> card.endpoint.address >> card.endpoint.port >> card.secret;
    return card;
  }
  std::string text() const {
    return fmt::format("{} {} {}", endpoint.address, endpoint.port, secret);
  }

  Endpoint endpoint;
  std::string secret;
};

// By rank, and empty for those on this host. The port is open only while this runs.
std::vector<FileDescriptor> connect_to_other_hosts(Mesh& mesh, const std::vector<int>& hosts) {
  std::vector<int> peers;
  for (int rank = 0; rank < mesh.size(); ++rank) {
    if (hosts[rank] != hosts[mesh.rank()]) peers.push_back(rank);
  }
  const FileDescriptor listener = listen_tcp({mesh.address(), 0});
  const std::vector<std::string> cards =
      tell_everyone(mesh, Card{local_endpoint(listener), make_secret()}.text(), "its address");

  Pairing pairing(mesh.rank(), peers, Card::parse(cards[0]).secret, {&listener},
                  [&](int peer) { return connect_tcp(Card::parse(cards[peer]).endpoint); });
  const Clock::time_point deadline = Clock::now() + mesh.timeout();
  while (!pairing.absent().empty()) {
    if (const std::optional<std::string> failure = mesh.failure()) throw Error(*failure);
    if (Clock::now() > deadline) {
      fail("job", "{}: a connection for Gloo, between any ports of their hosts{}",
           timed_out(mesh.rank(), mesh.timeout(), pairing.absent()), mesh.roll_call());
    }
    pairing.advance();
  }
  std::vector<FileDescriptor> sockets(mesh.size());
  for (const int peer : peers) sockets[peer] = pairing.take(peer);
  return sockets;
}

}  // namespace

Network::Network(Mesh& mesh, std::vector<int> hosts)
    : mesh_(mesh),
      hosts_(std::move(hosts)),
      sockets_(connect_to_other_hosts(mesh, hosts_)),
      wires_(mesh.address(), mesh.rank(), sockets_) {
  for (const FileDescriptor& socket : sockets_) {
    if (socket) uninherited_.add(socket.get());
  }
  tell_everyone(mesh, "", "the start of Gloo");  // So that set-up fails on all ranks or on none.
  mesh_.add_listener(this);
}

Network::~Network() { mesh_.remove_listener(this); }

void Network::catch_up() const {
  for (int peer = 0; peer < mesh_.size(); ++peer) {
    if (reaches(peer)) wire(peer).catch_up();
  }
}

// A rank that leaves ends its streams, so its peers can tell when they have all that it sent.
void Network::on_bad_news() noexcept {
  if (!mesh_.has_left(mesh_.rank()) || std::exchange(has_ended_, true)) return;
  for (const FileDescriptor& socket : sockets_) {
    if (socket) shutdown(socket.get(), SHUT_WR);
  }
}

void Batch::send(int peer, uint64_t tag, std::span<const std::byte> bytes) {
  if (!bytes.empty()) entries_.push_back({peer, network_.wire(peer).send(tag, bytes, bell_)});
}

void Batch::receive(int peer, uint64_t tag, std::span<std::byte> bytes) {
  if (!bytes.empty()) entries_.push_back({peer, network_.wire(peer).receive(tag, bytes, bell_)});
}

bool Batch::has_finished() const {
  return std::ranges::all_of(entries_,
                             [](const Entry& entry) { return entry.parcel->has_finished(); });
}

bool Batch::awaits(int peer) const {
  return std::ranges::any_of(entries_, [&](const Entry& entry) {
    return entry.peer == peer && !entry.parcel->has_finished();
  });
}

}  // namespace tarry::backend::gloo
