// This rank's connections to the ranks on other hosts, which all its groups share.
#pragma once

#include <vector>

#include "backend/transport/gloo/wire.h"
#include "backend/transport/mesh.h"

namespace tarry::backend::gloo {

// For setting up the job as a whole. No group has this number.
inline constexpr Channel kJobSetup{.group = -1};

// Ranks here are those of the world.
class Network final : Mesh::Listener {
 public:
  // Every rank calls this with the same `hosts`, which is by rank. Blocks until all have connected.
  Network(Mesh& mesh, std::vector<int> hosts);
  ~Network();
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;

  int host_of(int rank) const { return hosts_[rank]; }
  // Whether there is such a rank, and on another host.
  bool reaches(int rank) const { return rank >= 0 && rank < mesh_.size() && sockets_[rank]; }
  Wire& wire(int peer) const { return wires_.to(peer); }
  bool is_closed(int peer) const { return wire(peer).is_closed(); }
  void catch_up() const;

 private:
  void on_bad_news() noexcept override;

  Mesh& mesh_;
  std::vector<int> hosts_;
  std::vector<FileDescriptor> sockets_;
  Uninherited uninherited_;
  Wires wires_;
  bool has_ended_ = false;
};

// Keeps apart what a group may have under way at once.
enum class Traffic : uint8_t { kCollective, kSentType, kExpectedType, kTransfer };

inline uint64_t tag_of(int group, Traffic traffic) {
  return static_cast<uint64_t>(group) << 8 | static_cast<uint8_t>(traffic);
}

// Sends and receives that are waited for together. Empty ones are skipped.
class Batch {
 public:
  Batch(const Network& network, Doorbell& bell) : network_(network), bell_(bell) {}

  void send(int peer, uint64_t tag, std::span<const std::byte> bytes);
  void receive(int peer, uint64_t tag, std::span<std::byte> bytes);

  bool has_finished() const;
  bool awaits(int peer) const;
  // Lets go of the bytes, as the destructor does. See Parcel.
  void clear() { entries_.clear(); }

 private:
  struct Entry {
    int peer;
    std::unique_ptr<Parcel> parcel;
  };

  const Network& network_;
  Doorbell& bell_;
  std::vector<Entry> entries_;
};

}  // namespace tarry::backend::gloo
