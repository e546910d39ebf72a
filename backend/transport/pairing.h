// Connects one party to each of its peers, all of whom share a secret. Strangers are dropped.
//
//   const FileDescriptor listener = listen_tcp({address, 0});
//   ...  // Tell the peers local_endpoint(listener), and learn theirs.
//   Pairing pairing(self, peers, secret, {&listener},
//                   [&](int peer) { return connect_tcp(endpoints[peer]); });
//   while (!pairing.absent().empty()) {
//     if (has_failed() || Clock::now() > deadline) throw ...;
//     pairing.advance();
//   }
//   FileDescriptor socket = pairing.take(peer);
#pragma once

#include <map>

#include "backend/transport/switchboard.h"

namespace tarry::backend {

// 128 random bits, in hexadecimal.
std::string make_secret();

// Each party calls the peers with lower numbers, and answers those with higher ones.
class Pairing {
 public:
  using Dial = std::function<FileDescriptor(int peer)>;

  // `peers` may include `self`. The listeners must outlive this.
  Pairing(int self, const std::vector<int>& peers, std::string secret,
          const std::vector<const FileDescriptor*>& listeners, Dial dial);

  // Sleeps no longer than Switchboard::advance().
  void advance(const std::vector<int>& others = {});
  std::vector<int> absent() const;
  // For when nobody is absent. The socket does not block, and the greetings have been read.
  FileDescriptor take(int peer) { return std::move(sockets_.at(peer)); }

 private:
  std::string greeting(int from, int to) const;
  void call(int peer);
  void admit(Switchboard::Contact caller);

  int self_;
  std::string secret_;
  Dial dial_;
  Switchboard switchboard_;
  std::map<int, FileDescriptor> sockets_;  // By peer.
};

}  // namespace tarry::backend
