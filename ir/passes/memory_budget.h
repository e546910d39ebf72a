// Tells the scheduler whether it can afford to run a node ahead of its turn.
//
// It can if the graph could still be finished in its present order, from there, without the live
// bytes ever passing that order's peak by more than an allowance. Since finishing in order is then
// always possible, the bound is hard, and the scheduler never has to backtrack.
//
// The same must hold of the temporaries alone. Their arena lasts as long as the plan, so they could
// not make room for outputs that come later, such as an optimizer's first state.
#pragma once

#include "ir/slots.h"
#include "ir/uses.h"

namespace tarry::ir {

class MemoryBudget {
 public:
  MemoryBudget(const Graph& graph, const Uses& uses, const Slots& slots, int64_t allowance);

  // Counts the node as run, unless that would break the bound. Never refuses the first node that
  // has not run.
  bool try_run(NodeId node);

  // The most bytes alive at once in the graph's present order, from which the bound is set.
  int64_t peak_in_order() const { return peak_in_order_.all; }

 private:
  struct Bytes {
    int64_t all = 0;
    int64_t temporary = 0;

    Bytes operator-() const { return {-all, -temporary}; }
    Bytes operator+(Bytes other) const { return {all + other.all, temporary + other.temporary}; }
    void operator+=(Bytes other) { *this = *this + other; }
    bool exceeds(Bytes limit) const { return all > limit.all || temporary > limit.temporary; }
  };

  // Takes a node that has run out of the forecast.
  static constexpr int64_t kRetired = -(int64_t{1} << 61);

  // A segment tree over the nodes: the bytes that will be alive when each one's turn comes.
  class Forecast {
   public:
    explicit Forecast(size_t nodes);
    void add(NodeId begin, NodeId end, Bytes bytes);
    Bytes peak() const { return peaks_[1]; }

   private:
    size_t leaves_;
    std::vector<Bytes> peaks_;  // Of each subtree, counting the additions at and below its root.
    std::vector<Bytes> added_;
  };

  // The memory of a value and of those that overwrite it.
  struct Buffer {
    Bytes bytes;
    bool is_kept = false;
    SmallVector<NodeId, 4> users = {};  // Ascending. The last one has not run.
  };

  struct Change {
    NodeId begin;
    NodeId end;
    Bytes bytes;
  };

  void find_buffers(const Graph& graph, const Uses& uses, const Slots& slots);
  void use(int32_t buffer, NodeId node);
  size_t users_left_after(const Buffer& buffer, NodeId node) const;

  std::vector<Buffer> buffers_;
  std::vector<SmallVector<int32_t, 4>> used_;  // By node.
  std::vector<Bytes> allocated_;               // By node.
  std::vector<bool> has_run_;
  Forecast forecast_;
  Bytes live_;
  Bytes peak_in_order_;
  Bytes limit_;
};

}  // namespace tarry::ir
