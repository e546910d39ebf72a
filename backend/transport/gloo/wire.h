// Gloo's TCP transport, run over sockets that are already connected. No call waits for a peer.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "backend/transport/doorbell.h"
#include "backend/transport/posix.h"

namespace tarry::backend::gloo {

// A send or a receive under way. Once this is destroyed, nothing touches its bytes. If it had not
// finished, that closes the wire, whose stream can no longer be followed.
class Parcel {
 public:
  virtual ~Parcel() = default;

  virtual bool has_finished() const = 0;
};

// The connection to one peer. Any thread may call it.
class Wire {
 public:
  virtual ~Wire() = default;

  // Those with one tag match in order, and must agree in size. `bell` rings when the parcel has
  // finished or the wire closes.
  virtual std::unique_ptr<Parcel> send(uint64_t tag, std::span<const std::byte> bytes,
                                       Doorbell& bell) = 0;
  virtual std::unique_ptr<Parcel> receive(uint64_t tag, std::span<std::byte> bytes,
                                          Doorbell& bell) = 0;

  // Takes in what has arrived, without waiting for Gloo's thread to get to it.
  virtual void catch_up() = 0;
  // After this, no parcel finishes.
  virtual bool is_closed() const = 0;
};

// A wire for each socket, and the one thread that serves them all.
class Wires {
 public:
  // `sockets` is by rank, may have gaps, and must outlive this. `address` is this host's.
  Wires(const std::string& address, int rank, std::span<const FileDescriptor> sockets);
  ~Wires();

  Wire& to(int peer) const;

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace tarry::backend::gloo
