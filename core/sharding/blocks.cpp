#include "core/sharding/blocks.h"

#include "core/sharding/local.h"
#include "core/tensor/impl.h"

namespace tarry::core {
namespace {

// The views that this rank sends, or those that it receives into, by peer.
class Parcels {
 public:
  explicit Parcels(int peers) : views_(peers), counts_(peers) {}

  void add(int peer, Array view) {
    counts_[peer] += view.numel();
    total_ += view.numel();
    views_[peer].push_back(std::move(view));
  }

  IntArrayRef counts() const { return counts_; }

  Array packed(const Array& model) const {
    Array flat = empty_beside(model, total_);
    for_each(flat, [](const Array& view, const Array& run) { assign(run, view); });
    return flat;
  }

  void unpack(const Array& flat) const { for_each(flat, assign); }

 private:
  void for_each(const Array& flat, void (*visit)(const Array& view, const Array& run)) const {
    int64_t start = 0;
    for (const std::vector<Array>& of_peer : views_) {
      for (const Array& view : of_peer) {
        visit(view, {flat.storage, view.sizes, ir::dense_strides(view.sizes), start});
        start += view.numel();
      }
    }
  }

  std::vector<std::vector<Array>> views_;
  DimVector counts_;
  int64_t total_ = 0;
};

}  // namespace

void move_blocks(ArrayRef<Block> from, ArrayRef<Block> to, const Array& model,
                 const Member& member) {
  const int own = member.rank();
  Parcels outgoing(member.size());
  Parcels incoming(member.size());
  bool any_travels = false;  // Between any two members, since all must then take part.
  for (const Block& source : from) {
    for (const Block& target : to) {
      if (any_travels && source.rank != own && target.rank != own) continue;
      const Box part = intersection(source.box, target.box);
      if (part.numel() == 0) continue;
      const auto within = [&](const Block& block) { return cut(block.array, block.box, part); };
      any_travels |= source.rank != target.rank;
      if (source.rank == own && target.rank == own) {
        assign(within(target), within(source));
      } else if (source.rank == own) {
        outgoing.add(target.rank, within(source));
      } else if (target.rank == own) {
        incoming.add(source.rank, within(target));
      }
    }
  }
  if (!any_travels) return;
  const Tensor sent = make_tensor(outgoing.packed(model));
  incoming.unpack(member.all_to_all(sent, incoming.counts(), outgoing.counts()).result);
}

}  // namespace tarry::core
