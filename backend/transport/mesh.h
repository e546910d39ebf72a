// The control plane of a job: a socket between every two ranks.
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
#include "backend/transport/uninherited.h"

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
  std::vector<std::optional<std::string>> receive_from_each(
      const std::vector<int>& peers, Channel channel, const std::string& waiting_for,
      const std::function<bool()>& is_busy = {}) override;
  void set_witness(std::shared_ptr<Witness> witness) override;
  std::string roll_call(std::vector<int> ranks = {}) override;
  void fail(const std::string& reason) override;
  std::optional<std::string> failure() const override;
  void leave() override;
  bool has_left(int peer) const override { return peers_.at(peer).has_left; }

  // As post() and receive(), for a file with a note, on a channel that each group has for them.
  // The peer must be on this host.
  void post_file(int peer, int group, std::string note, FileDescriptor file);
  std::optional<Message> receive_file(int peer, int group, const std::string& waiting_for);

  // As in Meeting.
  const std::vector<int>& hosts() const { return hosts_; }
  const std::string& address() const { return address_; }

  const Settings& settings() const { return settings_; }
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
    Clock::time_point last_ponged = {};
    int64_t questions = 0;  // Put to it in roll calls.
    int64_t answers = 0;
    std::string latest_answer = {};
  };
  using Lock = std::unique_lock<std::mutex>;

  void check_rank(int peer) const;
  void post_message(int peer, Message message);
  std::vector<std::optional<Message>> receive_messages(const std::vector<int>& peers, int64_t tag,
                                                       const std::string& waiting_for,
                                                       const std::function<bool()>& is_busy = {});
  void serve() noexcept;
  void answer_questions();

  // These need the lock.
  bool has_news(int peer, int64_t tag);
  bool await_news(Lock& lock, int peer, int64_t tag, Clock::time_point deadline);
  void time_out(Lock& lock, const std::vector<int>& absent, const std::string& waiting_for);
  void send(int peer, Message message);
  void read_from(int peer);
  void deliver(int peer, Message message);
  void await_input(Lock& lock, int peer, Clock::time_point deadline);
  void update_watch(int peer);
  void start_failure(int culprit, const std::string& reason);
  void announce_bad_news();

  const Settings settings_;
  std::vector<int> hosts_;
  std::string address_;
  FileDescriptor claim_;
  FileDescriptor epoll_;
  FileDescriptor failed_event_;  // Readable for good once the job has failed.
  FileDescriptor stop_event_;
  FileDescriptor question_event_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Peer> peers_;
  std::vector<Listener*> listeners_;
  std::shared_ptr<Witness> witness_;
  std::vector<int> askers_;  // Of the questions that have yet to be answered.
  std::string failure_;      // Constant once `failed_` is set.
  std::atomic<bool> failed_ = false;

  Uninherited uninherited_;
  std::thread thread_;
};

}  // namespace tarry::backend
