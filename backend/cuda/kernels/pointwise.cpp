// Pointwise and fused nodes, and copies.
#include <algorithm>

#include "backend/cuda/kernels/body.h"
#include "backend/cuda/kernels/kernels.h"

namespace tarry::backend::cuda {
namespace {

// Every launch copies its whole table, so there is a small kind beside the largest that CUDA takes.
constexpr size_t kSmallTableBytes = 4096;
constexpr size_t kLargeTableBytes = 32764;

// The nodes around a pointwise one that the queue is likely to hold together with it. This only
// decides what to compile: a wrong guess costs time, and never changes a result.
class Twins {
 public:
  explicit Twins(const KernelBuilder& builder) : graph_(builder.graph()), node_(builder.node()) {}

  // It stops at the first count above `limit`.
  size_t count(size_t limit) const {
    constexpr ir::NodeId kFarthest = 256;
    const auto id = static_cast<ir::NodeId>(&node_ - graph_.nodes.data());
    size_t count = 0;
    for (const int direction : {-1, 1}) {
      for (ir::NodeId distance = 1; distance <= kFarthest && count <= limit; ++distance) {
        const ir::NodeId other = id + direction * distance;
        if (other < 0 || other >= graph_.node_count() || ends_batch(graph_.nodes[other])) break;
        count += is_twin(graph_.nodes[other]) ? 1 : 0;
      }
    }
    return count;
  }

 private:
  static bool reads(const ir::Node& reader, const ir::Node& writer) {
    return std::ranges::any_of(reader.operands, [&](const ir::Operand& operand) {
      return std::ranges::count(writer.results, operand.value) > 0;
    });
  }

  bool ends_batch(const ir::Node& other) const {
    const bool is_map = other.op->kind == ir::OpKind::kPointwise || other.is(ir::ops::fused);
    return !is_map || reads(other, node_) || reads(node_, other);
  }

  bool is_dense(const ir::Operand& operand) const {
    return operand.is_plain() || ir::is_dense(graph_.sizes(operand), graph_.strides(operand));
  }

  bool is_twin(const ir::Node& other) const {
    const auto same_kind = [&](const ir::Operand& a, const ir::Operand& b) {
      if (a.is_scalar() || b.is_scalar()) return a.is_scalar() == b.is_scalar();
      return graph_.dtype(a) == graph_.dtype(b) && is_dense(a) == is_dense(b);
    };
    if (other.op != node_.op || !std::ranges::equal(other.operands, node_.operands, same_kind) ||
        graph_.values[other.results[0]].dtype != graph_.values[node_.results[0]].dtype) {
      return false;
    }
    constexpr auto kOp = &ir::Fusion::Instruction::op;
    return !other.is(ir::ops::fused) ||
           std::ranges::equal(graph_.fusions[other.attrs[0]].instructions,
                              graph_.fusions[node_.attrs[0]].instructions, {}, kOp, kOp);
  }

  const ir::Graph& graph_;
  const ir::Node& node_;
};

// Zero if the node would have the table to itself.
size_t table_capacity(const KernelBuilder& builder, const Body& body) {
  // An entry is its first block, a Map's two counts and the members.
  const size_t entry_bytes = sizeof(uint32_t) + (2 + body.member_words()) * sizeof(uint64_t);
  const auto capacity = [&](size_t bytes) { return bytes / entry_bytes / 2 * 2; };
  const size_t small = capacity(kSmallTableBytes);
  const size_t twins = Twins(builder).count(small);
  if (twins == 0) return 0;
  return twins < small ? small : capacity(kLargeTableBytes);
}

// A pack of the widest dtype fills an access, so that a warp's accesses leave no gaps.
int width_of(const std::vector<Array>& operands, const std::vector<Array>& results) {
  int width = pack_width(kUInt8);
  for (const std::vector<Array>* arrays : {&operands, &results}) {
    for (const Array& array : *arrays) {
      if (!array.is_scalar()) width = std::min(width, pack_width(array.dtype));
    }
  }
  return width;
}

void add_map(KernelBuilder& builder, const ir::Fusion& fusion, const std::vector<Array>& operands,
             const std::vector<Array>& results, bool is_whole_node) {
  const int64_t count = results[0].numel();
  if (count == 0) return;
  Body body(fusion, operands, results, width_of(operands, results));
  const MapProgram program{"pointwise", body.take_source(), "Body"};
  MapFunctions functions{.single = &program.request(builder)};
  if (is_whole_node && !body.is_strided()) functions.capacity = table_capacity(builder, body);
  if (functions.capacity > 0) functions.table = &program.request_table(builder, functions.capacity);

  builder.add([body = std::move(body), functions, count](const Launch& launch) {
    const MapShape shape(count, body.width(), body.can_pack(launch));
    Words parameters = shape.head();
    body.add_members(launch, parameters);
    Body::Ranges reads;
    Body::Ranges writes;
    body.list_ranges(launch, reads, writes);
    launch.queue.run({functions, shape.blocks, parameters.all(), reads, writes});
  });
}

}  // namespace

void build_pointwise(KernelBuilder& builder) {
  const ir::Node& node = builder.node();
  std::vector<Array> results(node.results.size());
  for (size_t i = 0; i < results.size(); ++i) results[i] = builder.result(i);
  add_map(builder, ir::fusion_of(builder.graph(), node), operands_of(builder), results, true);
}

void add_copy(KernelBuilder& builder, const Array& target, const Array& source) {
  const ir::Fusion cast{{{&ir::ops::cast, target.dtype, {0, ir::kNone, ir::kNone}}}, {1}};
  add_map(builder, cast, {source}, {target}, false);
}

}  // namespace tarry::backend::cuda
