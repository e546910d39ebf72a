// Keeps this rank's dump on disk up to date, while there is one.
//
// A thread of its own does the writing, so that a rank which is stuck, or about to be killed, has
// told what it knows. Trouble with the disk ends the dump with a warning, and never the program.
#pragma once

#include <condition_variable>
#include <thread>

#include "backend/runtime/dump/dump_file.h"
#include "backend/runtime/dump/journal.h"
#include "backend/transport/control_plane.h"

namespace tarry::backend {

// Any thread may call it.
class Dumper {
 public:
  explicit Dumper(const std::atomic<int64_t>& launches) : launches_(launches) {}
  ~Dumper() { stop(); }

  // Throws if a dump is under way, or the folder cannot be written.
  void start(const std::string& folder, bool profiles);
  void stop();

  // What it needs to know of the job, whether or not a dump has begun.
  void set_place(const std::string& job, int rank, int world_size);
  void joined(const std::string& job, const ControlPlane& control,
              std::shared_ptr<Witness> witness);
  void add_group(int id, std::vector<int> ranks);

  std::unique_ptr<Stopwatch> note(const FlushNote& flush);

  // These return once it is on disk. More may be noted afterwards, and they may be called again.
  void write_failure(const std::string& failure);
  void write_exit();

 private:
  using Clock = std::chrono::steady_clock;

  // Of one dump.
  struct Writing {
    DumpFile file;
    std::shared_ptr<Journal> journal;
    std::map<int, int64_t> missed;  // By group.
    int64_t launches_before;
    ir::dump::Ending ending = ir::dump::Ending::kOpen;
    std::string failure = {};
    Clock::time_point written_at = Clock::now();
    Clock::duration cost = {};  // Of the last write.
  };

  void serve();
  // These need `writing_mutex_`.
  bool is_due() const;
  void write();
  void add_job_to(ir::dump::Summary& summary, bool is_at_rest) const;
  template <typename Action>
  void or_give_up(Action action);

  const std::atomic<int64_t>& launches_;

  std::mutex thread_mutex_;  // Held by start() and stop(), and taken first.
  std::thread thread_;

  std::mutex writing_mutex_;  // Held across writes.
  std::condition_variable stopped_;
  std::optional<Writing> writing_;
  ir::dump::Header header_;
  const ControlPlane* control_ = nullptr;
  std::shared_ptr<Witness> witness_;

  // What a flush needs, which must not wait for a disk. Taken last.
  mutable std::mutex mutex_;
  std::shared_ptr<Journal> journal_;
  std::map<int, std::vector<int>> groups_;
  std::map<int, int64_t> submitted_;  // Collectives, by group.
  bool has_communicated_ = false;
};

}  // namespace tarry::backend
