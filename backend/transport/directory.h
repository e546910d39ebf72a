// Who is in a job, and where each rank listens while they connect.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/transport/tcp_socket.h"

namespace tarry::backend {

struct Listing {
  std::string socket_name = {};  // For the ranks of its host.
  Endpoint endpoint = {};        // For the others. This and the rest are empty on a single host.
  std::string network = {};      // Ranks with the same one share a loopback.
  std::string host = {};         // Those that also agree on this share Unix sockets and memory.

  // This process. Another `label` makes it another host, but the same label cannot join two.
  static Listing here(std::string socket_name, Endpoint endpoint, const std::string& label);
};

struct Directory {
  std::string secret;
  std::vector<Listing> listings;  // By rank.

  // As in Meeting.
  std::vector<int> hosts() const;
  // Throws if some rank plainly cannot reach another.
  void check_addresses() const;
};

std::string encode(const Listing& listing);
std::string encode(const Directory& directory);
// Both throw on anything that encode() does not give.
Listing decode_listing(const std::string& text);
Directory decode_directory(const std::string& text, int world_size);

}  // namespace tarry::backend
