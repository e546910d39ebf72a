// What has happened since a dump began. A flush that repeats an earlier one costs it a digest and a
// lookup. Finding source lines and encoding are left to whoever takes the news.
#pragma once

#include <mutex>
#include <tuple>

#include "backend/runtime/dump/stopwatch.h"
#include "backend/runtime/lane.h"
#include "backend/source_line.h"
#include "ir/dump/dump.h"

namespace tarry::backend {

struct FlushNote {
  const Lane& lane;
  const ir::Graph& recorded;
  const std::shared_ptr<const Executable>& executable;
  bool was_compiled;
  std::string_view cause;
  Call call;
  const std::vector<Call>& calls;  // By node.
};

// Any thread may call it.
class Journal : public std::enable_shared_from_this<Journal> {
 public:
  struct News {
    std::string records;  // Since the last call.
    ir::dump::Summary summary;
  };

  explicit Journal(bool profiles) : profiles_(profiles) {}

  // Gives a stopwatch for the run, if it is to be timed.
  std::unique_ptr<Stopwatch> note(const FlushNote& flush);

  bool has_news() const;
  bool has_new_records() const;
  // One thread at a time.
  News take_news();

 private:
  struct NewPlan {
    ir::Graph recorded;
    std::shared_ptr<const Executable> executable;
  };
  struct Unwritten {
    std::vector<Call> calls;
    std::vector<NewPlan> plans;
    std::vector<ir::dump::Flush> flushes;
  };
  struct LaneState {
    std::shared_ptr<MemoryPool> pool;
    std::map<ir::Digest, int32_t> plans = {};
    std::optional<Stopwatch::Time> last_end = {};
  };
  using CallKey = std::tuple<const void*, const void*, const void*>;

  // These need the lock.
  int32_t number_of(const Call& call);
  int32_t number_of_plan(const FlushNote& flush);
  int32_t number_of_flush(const FlushNote& flush, int32_t plan);
  ir::dump::Summary summarize() const;

  void note_times(const Lane* lane, int32_t flush, Stopwatch::Time start, ir::Timeline timeline);
  std::string encode(const Unwritten& unwritten);

  const bool profiles_;
  std::map<CallSite, std::string> lines_;  // For take_news() alone.

  mutable std::mutex mutex_;
  std::map<const Lane*, LaneState> lanes_;
  std::map<CallKey, int32_t> calls_;
  std::map<std::tuple<int32_t, std::string_view, int32_t, ir::Digest>, int32_t> flushes_;
  std::vector<int64_t> compilations_;  // By plan.
  ir::dump::History history_;
  std::map<int32_t, std::deque<ir::Timeline>> latest_runs_;  // By flush.
  Unwritten unwritten_;
  bool has_news_ = false;
};

}  // namespace tarry::backend
