#include <tarry/distributed/in_place.h>

#include "core/distributed/member.h"
#include "core/tensor/impl.h"
#include "ir/fail.h"

namespace tarry::distributed {
namespace {

using core::array_of;
using core::Collected;
using core::Member;

Work work_of(core::WorkImpl impl) {
  return Work(core::make_recycled<core::WorkImpl>(std::move(impl)));
}

// Issues a collective and writes its result through `target`, if there is one. A target that cannot
// take it is refused first, since an issued collective cannot be taken back.
template <typename Issue>
Work write_to(const Tensor* target, Issue issue) {
  if (target != nullptr) core::check_writable(array_of(*target));
  Collected collected = issue();
  if (target != nullptr) {
    core::assign(array_of(*target), core::reshaped(std::move(collected.result), target->sizes()));
  }
  return work_of({.ticket = std::move(collected.ticket)});
}

void expect_pieces(const Member& member, const Tensor& whole, const Tensor& piece) {
  core::check_same_device(array_of(whole), array_of(piece));
  const DimVector stacked = member.stacked(piece.sizes());
  const DimVector joined = member.joined(piece.sizes());
  if (whole.dtype() != piece.dtype() || (whole.sizes() != stacked && whole.sizes() != joined)) {
    fail(core::call_name(), "{} pieces of {} make {} or {}, but got {}", member.size(),
         ir::to_string(array_of(piece).type()), ir::to_string({piece.dtype(), joined}),
         ir::to_string({piece.dtype(), stacked}), ir::to_string(array_of(whole).type()));
  }
}

Tensor as_stacked(const Member& member, const Tensor& whole, const Tensor& piece) {
  expect_pieces(member, whole, piece);
  return whole.detach().reshape(member.stacked(piece.sizes()));
}

}  // namespace

Work all_reduce_(const Tensor& tensor, ReduceOp op, ProcessGroup group) {
  TARRY_CALL("all_reduce_");
  return write_to(&tensor, [&] { return Member(group).all_reduce(tensor, op); });
}

Work broadcast_(const Tensor& tensor, int root, ProcessGroup group) {
  TARRY_CALL("broadcast_");
  const Member member(group);
  return write_to(member.is_root(root) ? nullptr : &tensor,
                  [&] { return member.broadcast(tensor, root); });
}

Work reduce_(const Tensor& tensor, int root, ReduceOp op, ProcessGroup group) {
  TARRY_CALL("reduce_");
  const Member member(group);
  return write_to(member.is_root(root) ? &tensor : nullptr,
                  [&] { return member.reduce(tensor, root, op); });
}

Work all_gather_(const Tensor& output, const Tensor& input, ProcessGroup group) {
  TARRY_CALL("all_gather_");
  const Member member(group);
  expect_pieces(member, output, input);
  return write_to(&output, [&] { return member.all_gather(input); });
}

Work gather_(const Tensor& output, const Tensor& input, int root, ProcessGroup group) {
  TARRY_CALL("gather_");
  const Member member(group);
  const bool is_root = member.is_root(root);
  if (is_root) expect_pieces(member, output, input);
  return write_to(is_root ? &output : nullptr, [&] { return member.gather(input, root); });
}

Work reduce_scatter_(const Tensor& output, const Tensor& input, ReduceOp op, ProcessGroup group) {
  TARRY_CALL("reduce_scatter_");
  const Member member(group);
  const Tensor stacked = as_stacked(member, input, output);
  return write_to(&output, [&] { return member.reduce_scatter(stacked, op); });
}

Work scatter_(const Tensor& output, const Tensor& input, int root, ProcessGroup group) {
  TARRY_CALL("scatter_");
  const Member member(group);
  const Tensor stacked = member.is_root(root) ? as_stacked(member, input, output) : Tensor();
  const core::Array& piece = array_of(output);
  return write_to(&output,
                  [&] { return member.scatter(stacked, piece.type(), piece.device(), root); });
}

Work all_to_all_(const Tensor& output, const Tensor& input, IntArrayRef output_split_sizes,
                 IntArrayRef input_split_sizes, ProcessGroup group) {
  TARRY_CALL("all_to_all_");
  const Member member(group);
  core::check_same_device(array_of(output), array_of(input));
  const DimVector sent = member.splits(input, input_split_sizes);
  const DimVector received = member.splits(output, output_split_sizes);
  if (output.dtype() != input.dtype() || output.sizes().slice(1) != input.sizes().slice(1)) {
    fail(core::call_name(), "output {} and input {} may differ only in dim 0",
         ir::to_string(array_of(output).type()), ir::to_string(array_of(input).type()));
  }
  return write_to(&output, [&] { return member.all_to_all(input, received, sent); });
}

Work isend(const Tensor& tensor, int peer, ProcessGroup group) {
  TARRY_CALL("isend");
  return work_of({.batch = Member(group).send(array_of(tensor), peer)});
}

Work irecv(const Tensor& tensor, int peer, ProcessGroup group) {
  TARRY_CALL("irecv");
  return work_of({.batch = Member(group).receive(array_of(tensor), peer)});
}

Work ibarrier(ProcessGroup group) {
  TARRY_CALL("barrier");
  return work_of({.ticket = Member(group).barrier().ticket, .is_barrier = true});
}

}  // namespace tarry::distributed
