#include "ir/dump/write.h"

#include <cmath>

#include "ir/dump/graph_form.h"
#include "ir/fail.h"
#include "ir/hash.h"

namespace tarry::ir::dump {
namespace {

std::string four_bytes(uint64_t number) {
  std::string bytes;
  for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(number >> shift);
  return bytes;
}

uint64_t nanoseconds(double seconds) { return std::llround(std::max(seconds, 0.0) * 1e9); }

void write(const CompileOptions& options, proto::Plan::Options& message) {
  message.set_optimize(options.optimize);
  message.set_fuse_reductions(options.fuse_reductions);
  message.set_latency_seconds(options.link.latency_seconds);
  message.set_bytes_per_second(options.link.bytes_per_second);
  message.set_overlap_bytes(options.overlap_bytes);
  message.set_forced_bucket_bytes(options.forced_bucket_bytes.value_or(kNone));
  for (const std::string& pass : options.skipped) message.add_skipped(pass);
}

void write(const Block& block, proto::Plan::Block& message) {
  message.set_kind(static_cast<uint32_t>(block.kind));
  message.set_bytes(block.bytes);
  message.set_input(block.input);
  for (const auto& [value, offset] : block.tenants) {
    message.add_values(value);
    message.add_offsets(offset);
  }
}

void write(const Step& step, proto::Plan::Step& message) {
  message.set_kind(static_cast<uint32_t>(step.kind));
  message.set_node(step.node);
  add_all(step.acquire, message.mutable_acquire());
  add_all(step.release, message.mutable_release());
  add_all(step.publish, message.mutable_publish());
}

void write(const Stretch& stretch, proto::Stretch& message) {
  message.set_flush(stretch.flush);
  message.set_count(stretch.count);
  message.set_is_unordered(stretch.is_unordered);
  for (const Stretch& inner : stretch.body) write(inner, *message.add_body());
}

void write(int32_t flush, const Timeline& timeline, proto::Timeline& message) {
  message.set_flush(flush);
  message.set_idle_before(nanoseconds(timeline.idle_before));
  double previous_end = 0;
  for (const Span& span : timeline.steps) {
    message.add_step_times(nanoseconds(span.begin - std::exchange(previous_end, span.end)));
    message.add_step_times(nanoseconds(span.seconds()));
  }
  for (const Timeline::Launch& launch : timeline.launches) {
    proto::Timeline::Launch& added = *message.add_launches();
    added.set_point(launch.point);
    add_all(launch.slots, added.mutable_slots());
    added.set_begin(nanoseconds(launch.span.begin));
    added.set_end(nanoseconds(launch.span.end));
  }
}

}  // namespace

std::string framed(std::string_view record) {
  if (std::ssize(record) > kMaxRecordBytes) {
    fail("dump", "a record of {} bytes is over the limit of {}", record.size(), kMaxRecordBytes);
  }
  return (four_bytes(record.size()) + four_bytes(digest_of(record).low)).append(record);
}

std::string encode(const Header& header) {
  proto::Record record;
  proto::Header& message = *record.mutable_header();
  message.set_program(header.program);
  message.set_job(header.job);
  message.set_rank(header.rank);
  message.set_world_size(header.world_size);
  message.set_started_ms(header.started_ms);
  message.set_is_from_start(header.is_from_start);
  return std::string(kMagic) + four_bytes(kVersion) + framed(record.SerializeAsString());
}

std::string encode(const Call& call) {
  proto::Record record;
  proto::Call& message = *record.mutable_call();
  message.set_name(call.name);
  message.set_line(call.line);
  message.set_module(call.module);
  return framed(record.SerializeAsString());
}

std::string encode(std::string_view device, const CompileOptions& options, const Graph& recorded,
                   const Plan& plan) {
  proto::Record record;
  proto::Plan& message = *record.mutable_plan();
  message.set_device(std::string(device));
  write(options, *message.mutable_options());
  write_graph(recorded, *message.mutable_recorded());
  write_graph(plan.graph, *message.mutable_planned());
  for (const Block& block : plan.blocks) write(block, *message.add_blocks());
  for (const Step& step : plan.steps) write(step, *message.add_steps());
  return framed(record.SerializeAsString());
}

std::string encode(const Flush& flush) {
  proto::Record record;
  proto::Flush& message = *record.mutable_flush();
  message.set_plan(flush.plan);
  message.set_cause(flush.cause);
  message.set_call(flush.call);
  add_all(flush.calls, message.mutable_calls());
  return framed(record.SerializeAsString());
}

std::string encode(const Summary& summary) {
  proto::Record record;
  proto::Summary& message = *record.mutable_summary();
  message.set_ending(static_cast<uint32_t>(summary.ending));
  message.set_failure(summary.failure);
  message.set_whereabouts(summary.whereabouts);
  for (const auto& [id, group] : summary.groups) {
    proto::Summary::Group& added = *message.add_groups();
    added.set_id(id);
    add_all(group.ranks, added.mutable_ranks());
    added.set_missed(group.missed);
  }
  for (const Stretch& stretch : summary.history) write(stretch, *message.add_history());
  add_all(summary.compilations, message.mutable_compilations());
  for (const auto& [flush, timeline] : summary.timelines) {
    write(flush, timeline, *message.add_timelines());
  }
  message.set_launches(summary.launches);
  message.set_peak_bytes(summary.peak_bytes);
  return framed(record.SerializeAsString());
}

}  // namespace tarry::ir::dump
