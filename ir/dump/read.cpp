#include "ir/dump/read.h"

#include <google/protobuf/arena.h>

#include <algorithm>

#include "ir/dump/graph_form.h"
#include "ir/dump/printable.h"
#include "ir/fail.h"
#include "ir/hash.h"
#include "ir/limits.h"
#include "ir/verify.h"

namespace tarry::ir::dump {
namespace {

constexpr int kMaxRanks = 1 << 20;
// With kMaxValues collectives in each, their count still fits.
constexpr int64_t kMaxFlushes = int64_t{1} << 38;

bool is_below(int64_t index, size_t count) {
  return index >= 0 && static_cast<size_t>(index) < count;
}

bool is_size(int64_t bytes) { return bytes >= 0 && bytes <= kMaxBytes; }

double seconds(uint64_t nanoseconds) { return static_cast<double>(nanoseconds) * 1e-9; }

class Frames {
 public:
  explicit Frames(std::string_view bytes) : size_(bytes.size()), rest_(bytes) {
    if (!looks_like_dump(bytes)) fail("dump", "it is not a Tarry dump");
    if (size_ < kMagic.size() + 4) fail("dump", "it is cut short after {} bytes", size_);
    rest_.remove_prefix(kMagic.size());
    const uint32_t version = take_number();
    if (version > kVersion) {
      fail("dump", "it has format version {}, but this Tarry reads only up to {}", version,
           kVersion);
    }
    require(version > 0, "its format version");
  }

  // Null where the whole records end, and then damage() says why. It lasts until the next call.
  const proto::Record* next() {
    offset_ = size_ - rest_.size();
    if (rest_.size() < 8) return nullptr;
    const uint32_t length = take_number();
    const uint32_t checksum = take_number();
    if (length > rest_.size()) return nullptr;
    if (length > kMaxRecordBytes) {
      fail("dump", "a record of {} bytes is over the limit of {}", length, kMaxRecordBytes);
    }
    const std::string_view bytes = rest_.substr(0, length);
    rest_.remove_prefix(length);
    // A crash can leave zeros, which would pass for an empty record.
    is_garbled_ = length == 0 || static_cast<uint32_t>(digest_of(bytes).low) != checksum;
    if (is_garbled_) return nullptr;
    arena_.Reset();
    auto* record = google::protobuf::Arena::CreateMessage<proto::Record>(&arena_);
    require(record->ParseFromArray(bytes.data(), static_cast<int>(length)), "a record");
    return record;
  }

  bool has_ended_cleanly() const { return offset_ == size_; }
  std::string damage() const {
    return fmt::format("it is {} after {} bytes", is_garbled_ ? "garbled" : "cut short", offset_);
  }

 private:
  uint32_t take_number() {
    uint32_t number = 0;
    for (int i = 0; i < 4; ++i) number |= uint32_t{static_cast<uint8_t>(rest_[i])} << (8 * i);
    rest_.remove_prefix(4);
    return number;
  }

  const size_t size_;
  std::string_view rest_;
  size_t offset_ = 0;
  bool is_garbled_ = false;
  google::protobuf::Arena arena_;
};

Header take_header(Frames& frames) {
  const proto::Record* record = frames.next();
  if (record == nullptr) fail("dump", "{}, within its header", frames.damage());
  const proto::Header& header = record->header();
  require(header.world_size() > 0 && header.world_size() <= kMaxRanks &&
              is_below(header.rank(), header.world_size()),
          "its header");
  return {printable(header.program()), printable(header.job()), header.rank(),
          header.world_size(),         header.started_ms(),     header.is_from_start()};
}

CompileOptions read_options(const proto::Plan::Options& message) {
  const Link link{message.latency_seconds(), message.bytes_per_second()};
  const int64_t bucket_bytes = message.forced_bucket_bytes();
  require(link.latency_seconds >= 0 && link.latency_seconds <= 1 && link.bytes_per_second >= 1 &&
              link.bytes_per_second <= 1e15 && is_size(message.overlap_bytes()) &&
              (bucket_bytes == kNone || is_size(bucket_bytes)),
          "a plan's list of options");
  return {.optimize = message.optimize(),
          .fuse_reductions = message.fuse_reductions(),
          .link = link,
          .overlap_bytes = message.overlap_bytes(),
          .forced_bucket_bytes = bucket_bytes == kNone ? std::nullopt : std::optional(bucket_bytes),
          .skipped = {message.skipped().begin(), message.skipped().end()}};
}

Block read_block(const proto::Plan::Block& message) {
  require(message.kind() <= static_cast<uint32_t>(Block::Kind::kArena) &&
              message.values_size() == message.offsets_size() && is_size(message.bytes()),
          "a block");
  Block block{static_cast<Block::Kind>(message.kind()), message.bytes(), message.input()};
  for (int i = 0; i < message.values_size(); ++i) {
    block.tenants.push_back({message.values(i), message.offsets(i)});
  }
  return block;
}

Step read_step(const proto::Plan::Step& message) {
  using Numbers = decltype(Step::acquire);
  require(message.kind() <= static_cast<uint32_t>(Step::Kind::kPublish), "a step");
  return {static_cast<Step::Kind>(message.kind()), message.node(),
          all_of<Numbers>(message.acquire()), all_of<Numbers>(message.release()),
          all_of<Numbers>(message.publish())};
}

void check_origins(const Graph& recorded, const Graph& planned) {
  const size_t count = recorded.nodes.size();
  bool are_right = recorded.reasons.empty();
  for (NodeId id = 0; id < recorded.node_count(); ++id)
    are_right &= recorded.nodes[id].origin == id;
  for (const Node& node : planned.nodes) are_right &= is_below(node.origin, count);
  for (const Reason& reason : planned.reasons) {
    are_right &= is_below(reason.node, count) && is_below(int64_t{reason.cause} + 1, count + 1);
  }
  require(are_right, "the origin of a node");
}

Compiled read_plan(const proto::Plan& message, Vocabulary& vocabulary) {
  Compiled compiled{printable(message.device()), read_options(message.options()),
                    read_graph(message.recorded(), vocabulary)};
  Graph planned = read_graph(message.planned(), vocabulary);
  check_origins(compiled.recorded, planned);
  std::vector<Block> blocks;
  std::vector<Step> steps;
  for (const proto::Plan::Block& block : message.blocks()) blocks.push_back(read_block(block));
  for (const proto::Plan::Step& step : message.steps()) steps.push_back(read_step(step));

  std::string_view stage = "recorded";
  try {
    verify(compiled.recorded);
    stage = "planned";
    verify(planned);
    Slots slots(planned);
    Plan plan{std::move(planned), std::move(slots), std::move(blocks), std::move(steps)};
    verify(plan);
    compiled.plan = std::move(plan);
  } catch (const Error& error) {
    compiled.problem = fmt::format("is not legal as {}: {}", stage, error.what());
  }
  return compiled;
}

// Keeps the line breaks.
std::string printable_lines(std::string_view text) {
  std::string lines;
  for (size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    lines += printable(text.substr(0, end)) + '\n';
    text.remove_prefix(end + 1);
  }
  return lines + printable(text);
}

class Reader {
 public:
  Dump run(std::string_view bytes) && {
    Frames frames(bytes);
    dump_.header = take_header(frames);
    dump_.has_summary = false;
    bool ends_with_summary = false;
    while (const proto::Record* record = frames.next()) {
      add(*record);
      ends_with_summary = record->has_summary();
    }
    if (!ends_with_summary || !frames.has_ended_cleanly()) dump_.damage = frames.damage();
    for (int32_t flush = 0; !dump_.has_summary && flush < std::ssize(dump_.flushes); ++flush) {
      dump_.summary.history.push_back({flush});
    }
    dump_.summary.compilations.resize(dump_.plans.size(), 1);
    return std::move(dump_);
  }

 private:
  // A kind of record that this version does not know is one that it can do without.
  void add(const proto::Record& record) {
    if (record.has_call()) {
      const proto::Call& call = record.call();
      dump_.calls.push_back(
          {printable(call.name()), printable(call.line()), printable(call.module())});
    } else if (record.has_plan()) {
      dump_.plans.push_back(read_plan(record.plan(), *dump_.vocabulary));
    } else if (record.has_flush()) {
      add(record.flush());
    } else if (record.has_summary()) {
      read_summary(record.summary());
    }
  }

  void add(const proto::Flush& message) {
    const auto is_call = [&](uint32_t call) { return call < dump_.calls.size(); };
    require(message.plan() < dump_.plans.size() && is_call(message.call()) &&
                std::ranges::all_of(message.calls(), is_call) &&
                message.calls_size() == dump_.plans[message.plan()].recorded.node_count(),
            "a flush");
    dump_.flushes.push_back({static_cast<int32_t>(message.plan()), printable(message.cause()),
                             static_cast<int32_t>(message.call()),
                             all_of<std::vector<int32_t>>(message.calls())});
  }

  void read_summary(const proto::Summary& message) {
    const auto is_count = [](int64_t count) { return count >= 0 && count <= kMaxFlushes; };
    require(message.ending() <= static_cast<uint32_t>(Ending::kFailed) &&
                message.compilations_size() == std::ssize(dump_.plans) &&
                std::ranges::all_of(message.compilations(), is_count) &&
                is_size(message.launches()) && is_size(message.peak_bytes()),
            "its summary");
    dump_.has_summary = true;
    flushes_ = 0;
    Summary& summary = dump_.summary = {};
    summary.ending = static_cast<Ending>(message.ending());
    summary.failure = printable_lines(message.failure());
    summary.whereabouts = printable(message.whereabouts());
    summary.compilations = all_of<std::vector<int64_t>>(message.compilations());
    summary.launches = message.launches();
    summary.peak_bytes = message.peak_bytes();
    for (const proto::Summary::Group& group : message.groups()) add(group);
    for (const proto::Stretch& stretch : message.history()) {
      summary.history.push_back(read_stretch(stretch, 1, 0));
    }
    for (const proto::Timeline& timeline : message.timelines()) add(timeline);
  }

  void add(const proto::Summary::Group& message) {
    const auto is_rank = [&](int rank) { return is_below(rank, dump_.header.world_size); };
    require(std::ranges::all_of(message.ranks(), is_rank) && is_size(message.missed()), "a group");
    dump_.summary.groups[message.id()] = {all_of<std::vector<int>>(message.ranks()),
                                          message.missed()};
  }

  Stretch read_stretch(const proto::Stretch& message, int64_t times, int nesting) {
    Stretch stretch{message.flush(), message.count(), {}, message.is_unordered()};
    require(stretch.count > 0 && stretch.is_loop() == (message.body_size() > 0) &&
                stretch.flush < std::ssize(dump_.flushes) &&
                (!stretch.is_unordered || (nesting == 0 && stretch.is_loop())),
            "its history");
    if (stretch.count > (kMaxFlushes - flushes_) / times) {
      fail("dump", "its history is over the limit of 2^38 flushes");
    }
    if (!stretch.is_loop()) {
      flushes_ += times * stretch.count;
    } else if (nesting == kMaxNesting) {
      fail("dump", "its history is over the limit of {} nested loops", kMaxNesting);
    }
    for (const proto::Stretch& inner : message.body()) {
      stretch.body.push_back(read_stretch(inner, times * stretch.count, nesting + 1));
    }
    return stretch;
  }

  void add(const proto::Timeline& message) {
    require(message.flush() < dump_.flushes.size(), "a timeline");
    const std::optional<Plan>& plan = dump_.plans[dump_.flushes[message.flush()].plan].plan;
    if (!plan) return;
    require(message.step_times_size() == 2 * std::ssize(plan->steps), "a timeline");
    Timeline timeline{.steps = {}, .launches = {}, .idle_before = seconds(message.idle_before())};
    for (int i = 0; i < message.step_times_size(); i += 2) {
      const double begin = timeline.compute_end() + seconds(message.step_times(i));
      timeline.steps.push_back({begin, begin + seconds(message.step_times(i + 1))});
    }
    const auto is_slot = [&](int32_t slot) { return is_below(slot, plan->slots.slots.size()); };
    int64_t launched = 0;
    for (const proto::Timeline::Launch& launch : message.launches()) {
      launched += launch.slots_size();
      require(is_below(launch.point(), plan->graph.nodes.size()) &&
                  plan->slots.bucket_by_node[launch.point()] != kNone && launch.slots_size() > 0 &&
                  std::ranges::all_of(launch.slots(), is_slot) &&
                  launched <= std::ssize(plan->slots.slots) && launch.begin() <= launch.end(),
              "a launch");
      timeline.launches.push_back({launch.point(),
                                   all_of<std::vector<int32_t>>(launch.slots()),
                                   {seconds(launch.begin()), seconds(launch.end())}});
    }
    dump_.summary.timelines[static_cast<int32_t>(message.flush())] = std::move(timeline);
  }

  Dump dump_;
  int64_t flushes_ = 0;
};

}  // namespace

bool looks_like_dump(std::string_view bytes) {
  return !bytes.empty() && kMagic.starts_with(bytes.substr(0, kMagic.size()));
}

Header read_header(std::string_view bytes) {
  Frames frames(bytes);
  return take_header(frames);
}

Dump read(std::string_view bytes) { return Reader().run(bytes); }

}  // namespace tarry::ir::dump
