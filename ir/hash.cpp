#include "ir/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace tarry::ir {
namespace {

// Digests a stream of words a block at a time. Lists carry their length, so that no two graphs
// give the same stream.
class Hasher {
 public:
  void add(int64_t word) {
    if (next_ == words_.end()) fold();
    *next_++ = static_cast<uint64_t>(word);
  }
  void add(int32_t first, int32_t second) {
    add(static_cast<int64_t>(uint64_t{static_cast<uint32_t>(first)} << 32 |
                             static_cast<uint32_t>(second)));
  }
  void add(const OpDef* op) { add(reinterpret_cast<intptr_t>(op)); }
  void add(const Type& type) {
    add(static_cast<int32_t>(type.dtype), size_of(type.shape));
    add_each(type.shape);
  }
  void add(const View& view) {
    add_all(view.sizes);
    add_all(view.strides);
  }
  void add(const Input& input) { add(input.value, input.donated ? 1 : 0); }
  void add(const Operand& operand) {
    add(operand.value, operand.view);
    add(operand.scalar);
  }
  void add(const Fusion::Instruction& instruction) {
    add(instruction.op);
    add(static_cast<int64_t>(instruction.dtype));
    add_all(instruction.arguments);
  }
  void add(const Fusion& fusion) {
    add_all(fusion.instructions);
    add_all(fusion.results);
  }
  void add(const Node& node) {
    add(node.op);
    add(size_of(node.operands), size_of(node.results));
    add(node.proposal.want, 2 * size_of(node.attrs) + (node.proposal.join ? 1 : 0));
    add_each(node.operands);
    add_each(node.results);
    add_each(node.attrs);
  }
  template <typename Items>
  void add_all(const Items& items) {
    add(static_cast<int64_t>(items.size()));
    add_each(items);
  }
  template <typename Items>
  void add_each(const Items& items) {
    for (const auto& item : items) add(item);
  }

  Digest finish() const {
    return digest_of(
        {reinterpret_cast<const char*>(words_.data()), (next_ - words_.data()) * sizeof(uint64_t)});
  }

 private:
  static int32_t size_of(const auto& items) { return static_cast<int32_t>(items.size()); }

  [[gnu::noinline]] void fold() {
    const Digest so_far = finish();
    words_[0] = so_far.low;
    words_[1] = so_far.high;
    next_ = &words_[2];
  }

  std::array<uint64_t, 1024> words_;
  uint64_t* next_ = words_.data();
};

}  // namespace

Digest digest_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

[[gnu::flatten]] Digest digest_of(const Graph& graph) {
  Hasher hasher;
  hasher.add_all(graph.values);
  hasher.add_all(graph.views);
  hasher.add_all(graph.fusions);
  hasher.add_all(graph.inputs);
  hasher.add_all(graph.nodes);
  hasher.add_all(graph.outputs);
  hasher.add(graph.read, graph.scalar_count);
  return hasher.finish();
}

}  // namespace tarry::ir
