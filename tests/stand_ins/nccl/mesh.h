// Messages between the ranks of one communicator. They go over abstract Unix sockets, which leave
// nothing behind when a process is killed.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace tarry::stand_in::nccl {

enum class Topic : int32_t { kHello, kCollective, kData, kReceipt, kGoodbye };

// Which message is meant. `peer` is the rank at the other end.
struct Label {
  int32_t peer;
  Topic topic;
  int64_t sequence = 0;

  auto operator<=>(const Label&) const = default;
};

// No method waits for another process, and any thread may call them.
class Mesh {
 public:
  Mesh(std::string id, int rank, int size);

  // Sends `hello` to every rank, on a thread that lasts until the last has been reached. False if
  // this rank of this id is taken.
  bool open(const std::string& hello);
  void close();

  // Moves whatever bytes the sockets have room for.
  void pump();
  void post(const Label& label, std::string message);
  std::optional<std::string> take(const Label& label);
  // Nothing, until every rank's message has come. Then all of them, in rank order.
  std::optional<std::vector<std::string>> take_from_all(Topic topic, int64_t sequence = 0);

  bool is_flushed();
  // Whether every rank has sent its goodbye or gone.
  bool all_are_leaving();
  // Whether a message has been asked for that will never come, since its sender has gone.
  bool is_stranded();

 private:
  struct Header {
    Label label;
    uint64_t bytes;
  };
  struct Outgoing {
    int socket = -1;
    std::deque<std::string> queue;
    size_t sent = 0;  // Of the first in the queue.
  };
  struct Incoming {
    int socket = -1;
    Header header = {{-1, Topic::kHello}, 0};
    std::string message = {};
    size_t received = 0;  // Of the header and the message together.
  };

  void write_to(Outgoing& link);
  void read_from(Incoming& link);
  bool has(const Label& label);

  const std::string id_;
  const int rank_;
  const int size_;
  std::mutex mutex_;
  int listener_ = -1;
  std::vector<Outgoing> outgoing_;  // By rank.
  std::vector<Incoming> incoming_;
  std::vector<bool> gone_;
  std::map<Label, std::string> inbox_;
  bool stranded_ = false;
  std::jthread greeter_;
};

}  // namespace tarry::stand_in::nccl
