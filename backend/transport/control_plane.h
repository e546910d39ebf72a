// Small messages between the ranks of a job, and the job's health. Any thread may call it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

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

// Knows how far this rank's program has come. Called on any thread, and must not wait for a peer.
class Witness {
 public:
  virtual ~Witness() = default;

  // "in barrier at train.cpp:7 (collective 3 of group 0)".
  virtual std::string whereabouts() = 0;
  // The last collective that this rank finished together with `peer`, or nothing.
  virtual std::string last_met(int peer) = 0;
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
  // As receive(), once for each of `peers`, except that a timeout names all who are absent.
  // The timeout does not start for as long as `is_busy` holds, which must not call this object.
  virtual std::vector<std::optional<std::string>> receive_from_each(
      const std::vector<int>& peers, Channel channel, const std::string& waiting_for,
      const std::function<bool()>& is_busy = {}) = 0;
  // Whether a message has arrived or the peer has left, so that receive() would return at once.
  virtual bool can_receive(int peer, Channel channel) = 0;

  // Fails the job on every rank. The first reason that a rank learns of stands, word for word.
  // A peer that disappears without leaving fails the job too.
  virtual void fail(const std::string& reason) = 0;
  // Cheap while there is none.
  virtual std::optional<std::string> failure() const = 0;

  virtual void set_witness(std::shared_ptr<Witness> witness) = 0;
  // Asks these ranks, or all of them, where they are, and gives lines to append to an error. Call
  // it before fail(). It blocks for up to two seconds if a rank does not answer.
  virtual std::string roll_call(std::vector<int> ranks = {}) = 0;

  // Tells the peers that this rank will issue nothing more, then blocks until they have all left or
  // the job has failed. A peer may work on for any time, but one that gives no sign of life within
  // the timeout fails the job.
  virtual void leave() = 0;
  virtual bool has_left(int peer) const = 0;
};

}  // namespace tarry::backend
