#include "core/sharding/moves.h"

#include "core/sharding/blocks.h"
#include "core/sharding/local.h"
#include "core/tensor/impl.h"
#include "core/tensor/layout.h"
#include "ir/ops/ops.h"

namespace tarry::core {
namespace {

int64_t length_of(const Split& split, int rank) { return split.cuts[rank + 1] - split.cuts[rank]; }

int64_t longest_of(const Split& split) {
  int64_t longest = 0;
  for (size_t rank = 0; rank + 1 < split.cuts.size(); ++rank) {
    longest = std::max(longest, length_of(split, static_cast<int>(rank)));
  }
  return longest;
}

// Whether only the last pieces are short, so that padding them pads the whole at its end.
bool is_packed(const Split& split, int64_t longest) {
  for (size_t i = 0; i < split.cuts.size(); ++i) {
    if (split.cuts[i] != std::min<int64_t>(i * longest, split.cuts.back())) return false;
  }
  return true;
}

DimVector with_size(IntArrayRef sizes, int64_t dim, int64_t size) {
  return spliced(sizes, dim, dim, size);
}

Box box_of(IntArrayRef whole, const Split& split, int rank) {
  Box box = Box::whole(with_size(whole, split.dim, length_of(split, rank)));
  box.offsets[split.dim] = split.cuts[rank];
  return box;
}

Array first_of(const Array& array, int64_t dim, int64_t length) {
  return narrowed(array, dim, 0, length);
}

Array padded(const Array& array, int64_t dim, int64_t length) {
  if (array.sizes[dim] == length) return array;
  const Array longer = filled_beside(array, with_size(array.sizes, dim, length), 0);
  assign(first_of(longer, dim, array.sizes[dim]), array);
  return longer;
}

// The order that takes dimension 0 to just before what was `dim + 1`.
DimVector interleaving(size_t count, int64_t dim) {
  DimVector order = all_dims(count);
  std::rotate(order.begin(), order.begin() + 1, order.begin() + dim + 1);
  return order;
}

// NCCL's minimum and maximum lose a NaN.
bool must_keep_nan(const Array& share, PartialOp op) {
  return (op == PartialOp::MIN || op == PartialOp::MAX) && isFloatingType(share.dtype());
}

}  // namespace

Array Line::take_piece(const Array& whole, const Split& to) const {
  return cut(whole, Box::whole(whole.sizes), box_of(whole.sizes, to, rank()));
}

Array Line::take_share(const Array& whole, PartialOp op) const {
  const bool is_repeated = op != PartialOp::SUM && op != PartialOp::PRODUCT;
  if (is_repeated || rank() == 0) return whole;
  return filled_beside(whole, whole.sizes, op == PartialOp::SUM ? no_share(whole.dtype()) : 1);
}

Array Line::gather(const Array& piece, const Split& from) const {
  if (size() == 1) return piece;
  const int64_t dim = from.dim;
  const DimVector whole = with_size(piece.sizes, dim, from.cuts.back());
  const int64_t longest = longest_of(from);
  if (ir::numel(whole) == 0) return empty_beside(piece, whole);
  for (int root = 0; root < size(); ++root) {
    if (length_of(from, root) < whole[dim]) continue;
    const Array sent = root == rank() ? piece : empty_beside(piece, whole);
    return member_.broadcast(make_tensor(sent), root).result;
  }

  const Array stacked = member_.all_gather(make_tensor(padded(piece, dim, longest))).result;
  if (is_packed(from, longest)) {
    const Array side_by_side = permuted(stacked, interleaving(whole.size() + 1, dim));
    return first_of(regrouped(side_by_side, with_size(whole, dim, size() * longest)), dim,
                    whole[dim]);
  }
  const Array joined = empty_beside(piece, whole);
  for (int each = 0; each < size(); ++each) {
    assign(cut(joined, Box::whole(whole), box_of(whole, from, each)),
           first_of(selected(stacked, 0, each), dim, length_of(from, each)));
  }
  return joined;
}

Array Line::reduce(const Array& share, PartialOp op) const {
  if (size() == 1 || share.numel() == 0) return share;
  if (!must_keep_nan(share, op)) return member_.all_reduce(make_tensor(share), op).result;
  const Array stacked = member_.all_gather(make_tensor(share)).result;
  return record(op == PartialOp::MIN ? ir::ops::min : ir::ops::max, {stacked}, {0});
}

Array Line::reduce_scatter(const Array& share, PartialOp op, const Split& to) const {
  if (size() == 1 || share.numel() == 0 || must_keep_nan(share, op)) {
    return take_piece(reduce(share, op), to);
  }
  const int64_t dim = to.dim;
  const int64_t longest = longest_of(to);
  Array stacked;
  if (is_packed(to, longest)) {
    const Array side_by_side = regrouped(padded(share, dim, size() * longest),
                                         spliced(share.sizes, dim, dim, {size(), longest}));
    stacked = permuted(side_by_side, inverse(interleaving(share.sizes.size() + 1, dim)));
  } else {
    stacked = filled_beside(share, member_.stacked(with_size(share.sizes, dim, longest)), 0);
    for (int each = 0; each < size(); ++each) {
      assign(first_of(selected(stacked, 0, each), dim, length_of(to, each)),
             cut(share, Box::whole(share.sizes), box_of(share.sizes, to, each)));
    }
  }
  return first_of(member_.reduce_scatter(make_tensor(stacked), op).result, dim,
                  length_of(to, rank()));
}

Array Line::exchange(const Array& piece, const Split& from, const Split& to) const {
  if (size() == 1) return piece;
  const DimVector whole = with_size(piece.sizes, from.dim, from.cuts.back());
  Array result = empty_beside(piece, box_of(whole, to, rank()).sizes);
  std::vector<Block> held;
  std::vector<Block> wanted;
  for (int each = 0; each < size(); ++each) {
    held.push_back({each, box_of(whole, from, each), piece});
    wanted.push_back({each, box_of(whole, to, each), result});
  }
  move_blocks(held, wanted, piece, member_);
  return result;
}

}  // namespace tarry::core
