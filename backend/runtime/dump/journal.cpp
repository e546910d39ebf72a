#include "backend/runtime/dump/journal.h"

#include <algorithm>
#include <utility>

#include "ir/dump/write.h"

namespace tarry::backend {
namespace {

constexpr size_t kRunsKept = 31;

ir::Digest digest_of(const std::vector<Call>& calls) {
  static_assert(std::has_unique_object_representations_v<Call>);
  return ir::digest_of({reinterpret_cast<const char*>(calls.data()), calls.size() * sizeof(Call)});
}

// A real run has waits and launches that fit together, which averages would not.
const ir::Timeline& median_of(const std::deque<ir::Timeline>& runs) {
  std::vector<std::pair<double, const ir::Timeline*>> lengths;
  lengths.reserve(runs.size());
  for (const ir::Timeline& run : runs) lengths.emplace_back(run.idle_before + run.end(), &run);
  std::ranges::sort(lengths);
  return *lengths[(lengths.size() - 1) / 2].second;
}

}  // namespace

std::unique_ptr<Stopwatch> Journal::note(const FlushNote& flush) {
  const std::lock_guard lock(mutex_);
  const int32_t plan = number_of_plan(flush);
  if (flush.was_compiled) ++compilations_[plan];
  const int32_t number = number_of_flush(flush, plan);
  ir::dump::append(history_, number);
  has_news_ = true;
  if (!profiles_) return nullptr;
  return std::make_unique<Stopwatch>(
      flush.executable->plan.steps.size(),
      [self = shared_from_this(), lane = &flush.lane, number](auto start, ir::Timeline timeline) {
        self->note_times(lane, number, start, std::move(timeline));
      });
}

int32_t Journal::number_of(const Call& call) {
  const auto [entry, is_new] =
      calls_.try_emplace({call.name, call.site, call.module}, calls_.size());
  if (is_new) unwritten_.calls.push_back(call);
  return entry->second;
}

int32_t Journal::number_of_plan(const FlushNote& flush) {
  LaneState& lane = lanes_[&flush.lane];
  if (!lane.pool) lane.pool = flush.lane.pool;
  const auto [entry, is_new] = lane.plans.try_emplace(flush.executable->key, compilations_.size());
  if (is_new) {
    compilations_.push_back(0);
    unwritten_.plans.push_back({flush.recorded, flush.executable});
  }
  return entry->second;
}

int32_t Journal::number_of_flush(const FlushNote& flush, int32_t plan) {
  const int32_t call = number_of(flush.call);
  const auto [entry, is_new] =
      flushes_.try_emplace({plan, flush.cause, call, digest_of(flush.calls)}, flushes_.size());
  if (is_new) {
    ir::dump::Flush added{plan, std::string(flush.cause), call};
    for (const Call& each : flush.calls) added.calls.push_back(number_of(each));
    unwritten_.flushes.push_back(std::move(added));
  }
  return entry->second;
}

void Journal::note_times(const Lane* lane, int32_t flush, Stopwatch::Time start,
                         ir::Timeline timeline) {
  using Seconds = std::chrono::duration<double>;
  const auto end = start + std::chrono::round<Stopwatch::Time::duration>(Seconds(timeline.end()));
  const std::lock_guard lock(mutex_);
  const auto last_end = std::exchange(lanes_[lane].last_end, end);
  timeline.idle_before = std::max(Seconds(start - last_end.value_or(start)).count(), 0.0);
  std::deque<ir::Timeline>& runs = latest_runs_[flush];
  if (runs.size() == kRunsKept) runs.pop_front();
  runs.push_back(std::move(timeline));
  has_news_ = true;
}

bool Journal::has_news() const {
  const std::lock_guard lock(mutex_);
  return has_news_;
}

bool Journal::has_new_records() const {
  const std::lock_guard lock(mutex_);
  return !unwritten_.flushes.empty();
}

Journal::News Journal::take_news() {
  std::unique_lock lock(mutex_);
  const Unwritten unwritten = std::exchange(unwritten_, {});
  ir::dump::Summary summary = summarize();
  has_news_ = false;
  lock.unlock();
  return {encode(unwritten), std::move(summary)};
}

ir::dump::Summary Journal::summarize() const {
  ir::dump::Summary summary;
  summary.history = history_;
  summary.compilations = compilations_;
  for (const auto& [flush, runs] : latest_runs_) summary.timelines.emplace(flush, median_of(runs));
  for (const auto& [lane, state] : lanes_) summary.peak_bytes += state.pool->peak_bytes();
  return summary;
}

std::string Journal::encode(const Unwritten& unwritten) {
  const auto text = [](const char* name) { return name != nullptr ? name : ""; };
  std::string records;
  for (const Call& call : unwritten.calls) {
    const auto [line, is_new] = lines_.try_emplace(call.site);
    if (is_new && call.site != nullptr) line->second = source_line(call.site);
    records += ir::dump::encode(ir::dump::Call{text(call.name), line->second, text(call.module)});
  }
  for (const auto& [recorded, executable] : unwritten.plans) {
    records += ir::dump::encode(executable->device.name(), executable->options, recorded,
                                executable->plan);
  }
  for (const ir::dump::Flush& flush : unwritten.flushes) records += ir::dump::encode(flush);
  return records;
}

}  // namespace tarry::backend
