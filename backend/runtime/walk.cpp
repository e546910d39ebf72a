#include "backend/runtime/walk.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "backend/runtime/log.h"
#include "ir/uses.h"

namespace tarry::backend {
namespace {

using ir::kNone;

// How far one group's rounds have come in this plan.
struct Rounds {
  size_t begin = 0;  // The entry of the plan's offer at which the latest round began.
  size_t end = 0;    // The first entry not settled.
  std::shared_ptr<const Settlement> settlement;
  size_t next_launch = 0;
};

class Walk {
 public:
  Walk(Submission submission, Stream& compute, const WalkContext& context)
      : pool_(*submission.lane->pool),
        run_(std::move(submission.run)),
        inputs_(std::move(submission.inputs)),
        outputs_(std::move(submission.outputs)),
        trace_(std::move(submission.trace)),
        executable_(run_->executable()),
        plan_(executable_.plan),
        compute_(compute),
        context_(context),
        blocks_(plan_.blocks.size()),
        rounds_(executable_.groups.size()),
        launched_(plan_.slots.slots.size()) {}

  void run(uint64_t number) {
    pool_.plan_started(number);
    context_.counters.kernels += executable_.kernel_count;
    context_.counters.waits += executable_.wait_count;
    for (size_t group = 0; group < rounds_.size(); ++group) post_offer(group);

    Stopwatch* const stopwatch = run_->stopwatch();
    for (const ir::Step& step : plan_.steps) {
      for (const int32_t block : step.acquire) acquire(block, step.node);
      if (stopwatch != nullptr) stopwatch->begin_step(compute_);
      take(step);
      if (stopwatch != nullptr) stopwatch->end_step(compute_);
      for (const int32_t block : step.release) {
        if (step.kind == ir::Step::Kind::kPendingWait) run_->keep(blocks_[block]);
        blocks_[block] = nullptr;
      }
    }

    inputs_.clear();
    outputs_.clear();
    compute_.then([run = run_, &pool = pool_, number] {
      run->faults().catch_up(run->executable().graph().node_count());
      pool.plan_finished(number);
      run->finish_part();
    });
    compute_.commit();
  }

 private:
  void take(const ir::Step& step) {
    switch (step.kind) {
      case ir::Step::Kind::kKernel: return launch_kernel(step.node);
      case ir::Step::Kind::kSlot:
        return communicate(plan_.slots.slot_of[step.node], &Walk::launch_at);
      case ir::Step::Kind::kEarly:
        return communicate(plan_.slots.bucket_of(step.node).slots[0], &Walk::launch_early);
      case ir::Step::Kind::kWait: return wait(step.node);
      case ir::Step::Kind::kPendingWait: return leave_pending(step.node);
      case ir::Step::Kind::kPublish:
        // The callback at the end of the walk keeps the run alive.
        return compute_.then([run = run_.get(), &step] { run->publish_computed(step); });
    }
  }

  // ---- Memory

  void acquire(int32_t index, ir::NodeId node) {
    const ir::Block& block = plan_.blocks[index];
    const Memory& memory = blocks_[index] =
        block.kind == ir::Block::Kind::kInput ? take_input(block.input) : allocate(block, node);
    if (!memory) return;
    for (const auto& [value, offset] : block.tenants) {
      run_->frame().addresses[value] = memory.get() + offset;
      const int32_t output = executable_.output_of[value];
      if (output != kNone) outputs_[output]->memory = Memory(memory, memory.get() + offset);
    }
  }

  Memory take_input(int32_t index) {
    Buffer& buffer = *inputs_[index];
    if (!buffer.memory) lacks_memory_ = true;
    if (buffer.written_by) compute_.wait(std::exchange(buffer.written_by, nullptr));
    if (!plan_.graph.inputs[index].donated) return buffer.memory;
    for (const auto& [stream, done] : buffer.read_by) compute_.wait(done);
    return std::move(buffer.memory);
  }

  Memory allocate(const ir::Block& block, ir::NodeId id) {
    try {
      return pool_.allocate(block.bytes, MemoryPool::User::kStream);
    } catch (const std::exception& error) {
      lacks_memory_ = true;
      out_of_memory_ = add_fault(plan_.graph.nodes[id], "no memory for", error);
      return nullptr;
    }
  }

  bool has_memory(const ir::Node& node) const {
    if (!lacks_memory_) return true;
    bool has_all = true;
    const auto check = [&](ir::ValueId value) {
      has_all &= run_->frame().addresses[value] != nullptr;
    };
    ir::for_each_value_read(node, check);
    std::for_each(node.results.begin(), node.results.end(), check);
    return has_all;
  }

  // ---- Compute

  void launch_kernel(ir::NodeId id) {
    const ir::Node& node = plan_.graph.nodes[id];
    BadIndex* bad_index =
        node.op->has(ir::kChecksIndices) ? run_->faults().bad_index(next_check_++) : nullptr;
    // The fault is null if an input lacks memory. That input's own then flows to the results.
    if (!has_memory(node)) return run_->faults().flag(node, out_of_memory_);
    try {
      compute_.launch(*executable_.kernels[id], run_->frame(), bad_index);
    } catch (const std::exception& error) {
      run_->faults().flag(node, add_fault(node, "cannot run", error));
    }
  }

  FaultPtr add_fault(const ir::Node& node, std::string_view trouble, const std::exception& error) {
    return context_.progress.add_fault(fmt::format("[{}] {} the call at {}: {}",
                                                   run_->faults().name_of(node), trouble,
                                                   run_->faults().line_of(node), error.what()));
  }

  // ---- Collectives

  void post_offer(size_t group) {
    const Executable::GroupSlots& mine = executable_.groups[group];
    if (rounds_[group].end == mine.offer.size() || context_.launcher.failure()) return;
    const size_t begin = rounds_[group].end;
    context_.launcher.agreement(mine.group).post(remainder(mine.offer, begin), [&](size_t entry) {
      return run_->faults().site_of(executable_.start_of(mine.slots[begin + entry]));
    });
  }

  void communicate(int32_t slot, void (Walk::*action)(int32_t)) {
    try {
      if (!context_.launcher.failure()) (this->*action)(slot);
    } catch (const std::exception& error) {
      compute_.commit();
      context_.launcher.abort(error.what(), *run_, slot);
    }
  }

  // No slot lies between a marker and its run, so the round that is due there can be run here.
  void launch_early(int32_t slot) {
    const ir::Bucket& bucket = plan_.slots.buckets[plan_.slots.slots[slot].bucket];
    const auto [group, entry] = executable_.places[slot];
    const Rounds& rounds = rounds_[group];
    if (static_cast<size_t>(executable_.places[bucket.run].entry) == rounds.end) run_round(group);
    if (static_cast<size_t>(entry) >= rounds.end) return;
    if (!rounds.settlement->is_early[entry - rounds.begin]) return;
    launch(bucket.slots, bucket.early);
    ++context_.counters.early_launches;
  }

  void launch_at(int32_t slot) {
    const ir::NodeId point = plan_.slots.slots[slot].node;
    const auto [group, entry] = executable_.places[slot];
    if (group == kNone) return launch({slot}, point);
    Rounds& rounds = rounds_[group];
    if (static_cast<size_t>(entry) == rounds.end) run_round(group);
    const std::vector<AgreedLaunch>& launches = rounds.settlement->launches;
    for (; rounds.next_launch < launches.size(); ++rounds.next_launch) {
      const AgreedLaunch& next = launches[rounds.next_launch];
      if (rounds.begin + next.slot != static_cast<size_t>(entry)) break;
      std::vector<int32_t> members = next.members;
      for (int32_t& member : members)
        member = executable_.groups[group].slots[rounds.begin + member];
      launch(members, point);
    }
  }

  void run_round(size_t group) {
    const Executable::GroupSlots& mine = executable_.groups[group];
    const size_t begin = rounds_[group].end;
    const auto has_computed = std::make_shared<std::atomic<bool>>(false);
    compute_.then([has_computed] { *has_computed = true; });
    compute_.commit();  // What is queued can run while this thread waits.
    const auto is_busy = [&] { return !*has_computed || run_->has_work_ahead(); };
    const auto describe = [&](size_t entry) {
      const int32_t slot = mine.slots[begin + entry];
      return executable_.descriptor(slot) + " at " +
             run_->faults().line_of(executable_.start_of(slot));
    };
    auto settlement = context_.launcher.agreement(mine.group).await(describe, is_busy);
    ++context_.counters.rounds;
    log(LogLevel::kDebug, [&] {
      return fmt::format(
          "round on group {}: {} of {} collectives settled, {} early and the rest in {} launches",
          mine.group, settlement->count, mine.offer.size() - begin,
          std::ranges::count(settlement->is_early, true), settlement->launches.size());
    });
    rounds_[group] = {begin, begin + settlement->count, settlement, 0};
    post_offer(group);
  }

  void launch(const std::vector<int32_t>& members, ir::NodeId point) {
    for (const int32_t member : members) {
      const ir::Node& start = executable_.start_of(member);
      if (has_memory(start)) continue;
      throw Error(fmt::format("[{}] a rank had no memory for the call at {}",
                              run_->faults().name_of(start), run_->faults().line_of(start)));
    }
    const Launched launched = context_.launcher.launch(run_, members, point, compute_);
    if (trace_) trace_->launches.push_back({point, members});
    ++context_.counters.launches;
    context_.counters.bytes_sent += launched.traffic.sent;
    context_.counters.bytes_received += launched.traffic.received;
    for (const int32_t member : members) launched_[member] = launched;
  }

  // Calls `visit(start, launched)` for each member of the wait's bucket. A member that was never
  // launched, because the job has failed, gets that failure as its outcome.
  template <typename Visit>
  void for_each_launched(ir::NodeId wait, Visit visit) {
    for (const int32_t slot : plan_.slots.bucket_of(wait).slots) {
      if (launched_[slot].done) {
        visit(executable_.start_of(slot), launched_[slot]);
      } else {
        run_->publish_collective(slot, context_.launcher.failure());
      }
    }
  }

  void wait(ir::NodeId id) {
    const Event* latest = nullptr;
    for_each_launched(id, [&](const ir::Node&, const Launched& launched) {
      if (launched.done.get() != latest) compute_.wait(launched.done);
      latest = launched.done.get();
    });
  }

  void leave_pending(ir::NodeId id) {
    for_each_launched(id, [&](const ir::Node& start, const Launched& launched) {
      for (const ir::ValueId result : start.results) {
        if (Buffer* buffer = buffer_of(result)) buffer->written_by = launched.done;
      }
      ir::for_each_value_read(start, [&](ir::ValueId operand) {
        if (Buffer* buffer = buffer_of(operand)) buffer->read_by[launched.stream] = launched.done;
      });
    });
  }

  Buffer* buffer_of(ir::ValueId value) const {
    if (executable_.output_of[value] != kNone) return outputs_[executable_.output_of[value]].get();
    if (executable_.input_of[value] != kNone) return inputs_[executable_.input_of[value]].get();
    return nullptr;
  }

  MemoryPool& pool_;
  const std::shared_ptr<Run> run_;
  std::vector<BufferPtr> inputs_;
  std::vector<BufferPtr> outputs_;
  const std::shared_ptr<Trace> trace_;
  const Executable& executable_;
  const ir::Plan& plan_;
  Stream& compute_;
  const WalkContext& context_;

  std::vector<Memory> blocks_;
  bool lacks_memory_ = false;
  FaultPtr out_of_memory_;
  size_t next_check_ = 0;
  std::vector<Rounds> rounds_;      // In the order of Executable::groups.
  std::vector<Launched> launched_;  // By slot.
};

}  // namespace

void walk(Submission submission, Stream& compute, const WalkContext& context) {
  const uint64_t number = ++submission.lane->walks;
  Walk(std::move(submission), compute, context).run(number);
}

}  // namespace tarry::backend
