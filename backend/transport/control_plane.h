// Small messages between the ranks of a job, and the job's health. Any thread may call it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace tarry::backend {

// Messages arrive in order within a channel, and channels do not hold each other up.
struct Channel {
  enum class Purpose : uint8_t {
    kSetup,
    kAgreement,
    // The rest are for communicators whose payload the host cannot watch.
    kCleared,
    kLinking,
    kSending,
    kExpecting,
    kSent,
    kReceived,
  };
  int group = 0;
  Purpose purpose = Purpose::kSetup;
};

// Ranks here are those of the world.
class ControlPlane {
 public:
  virtual ~ControlPlane() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  // Does not wait for the peer to call receive(). A message to a peer that has gone is dropped.
  virtual void post(int peer, Channel channel, std::string message) = 0;
  // Blocks for the next message. What has already arrived is delivered whatever happened since.
  // After that, gives nothing if the peer has left, and throws the job's failure if there is one.
  // Waiting past the timeout fails the job, naming the peer and `waiting_for`.
  virtual std::optional<std::string> receive(int peer, Channel channel,
                                             const std::string& waiting_for) = 0;
  // Whether a message has arrived or the peer has left, so that receive() would return at once.
  virtual bool can_receive(int peer, Channel channel) = 0;

  // Fails the job on every rank. The first reason that a rank learns of stands, word for word.
  // A peer that disappears without leaving fails the job too.
  virtual void fail(const std::string& reason) = 0;
  // Cheap while there is none.
  virtual std::optional<std::string> failure() const = 0;

  // Tells the peers that this rank will issue nothing more, then blocks, with no timeout, until
  // they have all left or the job has failed.
  virtual void leave() = 0;
  virtual bool has_left(int peer) const = 0;
};

}  // namespace tarry::backend
