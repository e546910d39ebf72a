#include "backend/transport/pairing.h"

#include <sys/random.h>

#include <cstdlib>

namespace tarry::backend {
namespace {

// Takes as long wherever the two differ, so that timing gives no secret away.
bool is_same(std::string_view first, std::string_view second) {
  if (first.size() != second.size()) return false;
  int difference = 0;
  for (size_t i = 0; i < first.size(); ++i) difference |= first[i] ^ second[i];
  return difference == 0;
}

}  // namespace

std::string make_secret() {
  uint64_t bits[2] = {};
  check_call(getentropy(bits, sizeof bits), "job", "draw a secret");
  return fmt::format("{:016x}{:016x}", bits[0], bits[1]);
}

Pairing::Pairing(int self, const std::vector<int>& peers, std::string secret,
                 const std::vector<const FileDescriptor*>& listeners, Dial dial)
    : self_(self), secret_(std::move(secret)), dial_(std::move(dial)) {
  for (const FileDescriptor* listener : listeners) switchboard_.answer_on(*listener);
  for (const int peer : peers) {
    if (peer != self) sockets_.try_emplace(peer);
    if (peer < self) call(peer);
  }
}

void Pairing::advance(const std::vector<int>& others) {
  for (Switchboard::Contact& contact : switchboard_.advance(others)) {
    if (!contact.callee) {
      admit(std::move(contact));
    } else if (const int peer = *contact.callee; is_same(contact.greeting, greeting(peer, self_))) {
      sockets_[peer] = std::move(contact.socket);
    } else {
      call(peer);
    }
  }
}

std::vector<int> Pairing::absent() const {
  std::vector<int> peers;
  for (const auto& [peer, socket] : sockets_) {
    if (!socket) peers.push_back(peer);
  }
  return peers;
}

std::string Pairing::greeting(int from, int to) const {
  return fmt::format("{} to {} with {}", from, to, secret_);
}

void Pairing::call(int peer) {
  switchboard_.call(
      peer, [dial = dial_, peer] { return dial(peer); }, greeting(self_, peer));
}

void Pairing::admit(Switchboard::Contact caller) {
  const int peer = static_cast<int>(std::strtol(caller.greeting.c_str(), nullptr, 10));
  const auto entry = sockets_.find(peer);
  if (peer > self_ && entry != sockets_.end() && !entry->second &&
      is_same(caller.greeting, greeting(peer, self_)) &&
      send_greeting(caller.socket, greeting(self_, peer))) {
    entry->second = std::move(caller.socket);
  }
}

}  // namespace tarry::backend
