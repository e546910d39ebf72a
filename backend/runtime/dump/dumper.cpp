#include "backend/runtime/dump/dumper.h"

#include <pthread.h>

#include <cerrno>

#include "backend/runtime/log.h"

namespace tarry::backend {
namespace {

using ir::dump::Ending;
using namespace std::chrono_literals;

constexpr auto kTick = 100ms;
constexpr auto kWhileAtRest = 1s;
// So that writing the summary again and again takes at most this share of a core.
constexpr int kTimesItsCost = 500;
constexpr auto kLongestPause = 5s;

}  // namespace

// An error that nobody catches unwinds nothing, and the terminate handler needs the locks. Catching
// it here releases them.
void Dumper::start(const std::string& folder, bool profiles) try {
  const std::lock_guard one_at_a_time(thread_mutex_);
  if (folder.empty()) fail("dump", "the name of the folder is empty");
  if (const std::lock_guard lock(mutex_); journal_) {
    fail("dump", "one is under way already; call stop_dump() first");
  }
  if (thread_.joinable()) thread_.join();  // The last dump gave up.
  const std::lock_guard writing_lock(writing_mutex_);
  const std::lock_guard lock(mutex_);
  header_.program = program_invocation_short_name;
  header_.started_ms = std::chrono::system_clock::now().time_since_epoch() / 1ms;
  header_.is_from_start = !has_communicated_;
  writing_ = {DumpFile(folder, header_), std::make_shared<Journal>(profiles), submitted_,
              launches_};
  thread_ = std::thread(&Dumper::serve, this);
  journal_ = writing_->journal;
} catch (...) {
  throw;
}

void Dumper::stop() {
  const std::lock_guard one_at_a_time(thread_mutex_);
  if (!thread_.joinable()) return;
  {
    const std::lock_guard writing_lock(writing_mutex_);
    if (writing_) writing_->ending = Ending::kStopped;
    write();
    writing_.reset();
    const std::lock_guard lock(mutex_);
    journal_ = nullptr;
  }
  stopped_.notify_one();
  thread_.join();
}

void Dumper::set_place(const std::string& job, int rank, int world_size) {
  const std::lock_guard lock(writing_mutex_);
  header_.job = job;
  header_.rank = rank;
  header_.world_size = world_size;
}

void Dumper::joined(const std::string& job, const ControlPlane& control,
                    std::shared_ptr<Witness> witness) {
  set_place(job, control.rank(), control.size());
  const std::lock_guard lock(writing_mutex_);
  control_ = &control;
  witness_ = std::move(witness);
  or_give_up([&] { writing_->file.claim(header_); });
}

void Dumper::add_group(int id, std::vector<int> ranks) {
  const std::lock_guard lock(mutex_);
  groups_[id] = std::move(ranks);
}

std::unique_ptr<Stopwatch> Dumper::note(const FlushNote& flush) {
  const std::lock_guard lock(mutex_);
  for (const auto& each : flush.executable->groups)
    submitted_[each.group] += std::ssize(each.slots);
  has_communicated_ |= !flush.executable->places.empty();
  return journal_ ? journal_->note(flush) : nullptr;
}

void Dumper::write_failure(const std::string& failure) {
  const std::lock_guard lock(writing_mutex_);
  if (writing_ && writing_->failure.empty()) writing_->failure = failure;
  write();
}

void Dumper::write_exit() {
  const std::lock_guard lock(writing_mutex_);
  if (writing_ && writing_->ending == Ending::kOpen) {
    writing_->ending = writing_->failure.empty() ? Ending::kExited : Ending::kFailed;
  }
  write();
}

// It rests once the program is exiting, since the end of the process could tear a write.
void Dumper::serve() {
  pthread_setname_np(pthread_self(), "tarry-dump");
  std::unique_lock lock(writing_mutex_);
  while (!stopped_.wait_for(lock, kTick, [&] { return !writing_; })) {
    if (writing_->ending == Ending::kOpen && is_due()) write();
  }
}

bool Dumper::is_due() const {
  if (writing_->failure.empty() && control_ != nullptr && control_->failure()) return true;
  const Clock::duration pause = Clock::now() - writing_->written_at;
  const Clock::duration fair =
      std::min<Clock::duration>(kTimesItsCost * writing_->cost, kLongestPause);
  if (writing_->journal->has_new_records()) return true;
  return pause >=
         (writing_->journal->has_news() ? fair : std::max<Clock::duration>(fair, kWhileAtRest));
}

void Dumper::write() {
  or_give_up([&] {
    if (writing_->failure.empty() && control_ != nullptr) {
      writing_->failure = control_->failure().value_or("");
    }
    const Clock::time_point began = Clock::now();
    const bool is_at_rest =
        !writing_->journal->has_news() && began - writing_->written_at >= kWhileAtRest;
    Journal::News news = writing_->journal->take_news();
    add_job_to(news.summary, is_at_rest);
    writing_->file.write(news.records, news.summary);
    writing_->written_at = Clock::now();
    if (news.records.empty() && !is_at_rest) writing_->cost = writing_->written_at - began;
  });
}

void Dumper::add_job_to(ir::dump::Summary& summary, bool is_at_rest) const {
  // A rank that ended in good faith stays one that exited, even if that is what fails the job.
  const bool has_failed = writing_->ending != Ending::kExited && !writing_->failure.empty();
  summary.ending = has_failed ? Ending::kFailed : writing_->ending;
  summary.failure = writing_->failure;
  summary.launches = launches_ - writing_->launches_before;
  if (witness_ && (is_at_rest || summary.ending != Ending::kOpen)) {
    summary.whereabouts = witness_->whereabouts();
  }
  const std::lock_guard lock(mutex_);
  for (const auto& [id, ranks] : groups_) {
    const auto missed = writing_->missed.find(id);
    summary.groups[id] = {ranks, missed != writing_->missed.end() ? missed->second : 0};
  }
}

template <typename Action>
void Dumper::or_give_up(Action action) {
  if (!writing_) return;
  try {
    action();
  } catch (const std::exception& error) {
    write_log(LogLevel::kWarn, fmt::format("{}; the dump ends here", error.what()));
    writing_.reset();
    const std::lock_guard lock(mutex_);
    journal_ = nullptr;
  }
}

}  // namespace tarry::backend
