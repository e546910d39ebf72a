#include "backend/runtime/collective_call.h"

#include "ir/ops/ops.h"
#include "ir/payload.h"
#include "ir/slots.h"

namespace tarry::backend {
namespace {

namespace ops = ir::ops;

Segment segment_of(const ir::Graph& graph, const Frame& frame, const ir::Node& start) {
  return {start.operands.empty() ? nullptr : frame.addresses[start.operands[0].value],
          frame.addresses[start.results[0]], piece_of(graph, start).numel()};
}

std::vector<Transfer> transfers_of(const ir::Graph& graph, const Frame& frame,
                                   const ir::Node& start) {
  const int64_t* peer = ir::CollectiveAttrs::unpack(start.attrs).list.begin();
  std::vector<Transfer> transfers;
  for (const ir::Operand& sent : start.operands) {
    transfers.push_back(
        {true, static_cast<int>(*peer++), frame.addresses[sent.value], operand_type(graph, sent)});
  }
  for (const ir::ValueId received : ArrayRef(start.results.data(), start.results.size() - 1)) {
    transfers.push_back(
        {false, static_cast<int>(*peer++), frame.addresses[received], graph.values[received]});
  }
  return transfers;
}

}  // namespace

Traffic traffic_of(const ir::Graph& graph, const ir::Node& start, int rank) {
  const auto attrs = ir::CollectiveAttrs::unpack(start.attrs);
  Traffic traffic;
  if (attrs.why == ir::Why::kMetadata || start.is(ops::barrier)) return traffic;
  if (start.is(ops::exchange)) {
    for (const ir::Operand& sent : start.operands)
      traffic.sent += operand_type(graph, sent).bytes();
    for (const ir::ValueId result : start.results) traffic.received += graph.values[result].bytes();
    return traffic;
  }
  const int64_t piece = piece_of(graph, start).bytes();
  if (start.is(ops::all_to_all)) {
    for (int peer = 0; peer < attrs.size; ++peer) {
      if (peer == rank) continue;
      traffic.sent += attrs.list[peer] * piece;
      traffic.received += attrs.list[attrs.size + peer] * piece;
    }
    return traffic;
  }
  const int64_t others = piece * (attrs.size - 1);
  if (start.is(ops::all_reduce)) return {2 * others / attrs.size, 2 * others / attrs.size};
  if (attrs.root < 0) return {others, others};
  const bool spreads = start.is(ops::broadcast) || start.is(ops::scatter);
  (spreads == (rank == attrs.root) ? traffic.sent : traffic.received) =
      rank == attrs.root ? others : piece;
  return traffic;
}

CollectiveCall make_call(const ir::Graph& graph, const Frame& frame,
                         const std::vector<const ir::Node*>& starts) {
  const ir::Node& first = *starts.front();
  const ir::CollectiveClass key = ir::class_of(graph, first);
  CollectiveCall call{key.op, key.dtype, key.reduction, key.root};
  if (first.is(ops::exchange)) {
    call.transfers = transfers_of(graph, frame, first);
  } else if (first.op->has(ir::kInPlace)) {
    // The padding between members travels too. It is the same on every rank, and nobody reads it.
    Segment flat = segment_of(graph, frame, first);
    const Segment last = segment_of(graph, frame, *starts.back());
    flat.count =
        (last.output - flat.output) / static_cast<int64_t>(elementSize(key.dtype)) + last.count;
    call.segments = {flat};
  } else if (!first.is(ops::barrier)) {
    for (const ir::Node* start : starts) call.segments.push_back(segment_of(graph, frame, *start));
  }
  if (first.is(ops::all_to_all)) {
    const auto attrs = ir::CollectiveAttrs::unpack(first.attrs);
    const int64_t row = call.segments[0].count;
    for (int rank = 0; rank < attrs.size; ++rank) {
      call.send_counts.push_back(attrs.list[rank] * row);
      call.receive_counts.push_back(attrs.list[attrs.size + rank] * row);
    }
  }
  return call;
}

}  // namespace tarry::backend
