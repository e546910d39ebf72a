// The control plane of ranks on one host: a Unix socket between every two of them.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "backend/settings.h"
#include "backend/transport/connection.h"
#include "backend/transport/control_plane.h"

namespace tarry::backend {

// A background thread reads the sockets, so that failures are noticed whatever the program is
// doing. A thread that has to wait in receive() borrows the peer's socket from it, and so is woken
// by the message itself rather than by a second thread.
class Mesh final : public ControlPlane {
 public:
  // For threads that sleep elsewhere than in receive().
  class Listener {
   public:
    // The job has failed or a peer has left. Must neither block nor call the mesh.
    virtual void on_bad_news() noexcept = 0;

   protected:
    ~Listener() = default;
  };

  // Blocks until all ranks have met.
  explicit Mesh(Settings settings);
  ~Mesh() override;

  int rank() const override { return settings_.rank; }
  int size() const override { return settings_.world_size; }
  void post(int peer, Channel channel, std::string message) override;
  bool can_receive(int peer, Channel channel) override;
  std::optional<std::string> receive(int peer, Channel channel,
                                     const std::string& waiting_for) override;
  void fail(const std::string& reason) override;
  std::optional<std::string> failure() const override;
  void leave() override;
  bool has_left(int peer) const override { return peers_.at(peer).has_left; }

  // As post() and receive(), for a file with a note, on a channel that each group has for them.
  void post_file(int peer, int group, std::string note, FileDescriptor file);
  std::optional<Message> receive_file(int peer, int group, const std::string& waiting_for);

  std::chrono::milliseconds timeout() const { return settings_.timeout; }
  void add_listener(Listener* listener);
  void remove_listener(Listener* listener);

 private:
  struct Peer {
    Connection connection;  // Never open for this rank itself.
    std::map<int64_t, std::deque<Message>> inbox;
    std::atomic<bool> has_left = false;
    bool is_borrowed = false;
    uint32_t watched_events = 0;
  };
  using Lock = std::unique_lock<std::mutex>;

  void check_rank(int peer) const;
  void post_message(int peer, Message message);
  std::optional<Message> receive_message(int peer, int64_t tag, const std::string& waiting_for);
  void serve() noexcept;

  // These need the lock.
  void send(int peer, Message message);
  void read_from(int peer);
  void deliver(int peer, Message message);
  void await_input(Lock& lock, int peer, Clock::time_point deadline);
  void update_watch(int peer);
  void start_failure(int culprit, const std::string& reason);
  void spread_failure(const std::string& reason);
  void announce_bad_news();

  const Settings settings_;
  FileDescriptor claim_;
  FileDescriptor epoll_;
  FileDescriptor failed_event_;  // Readable for good once the job has failed.
  FileDescriptor stop_event_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Peer> peers_;
  std::vector<Listener*> listeners_;
  std::string failure_;  // Constant once `failed_` is set.
  std::atomic<bool> failed_ = false;

  std::thread thread_;
};

}  // namespace tarry::backend
