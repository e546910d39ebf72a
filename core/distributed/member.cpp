#include "core/distributed/member.h"

#include <tarry/pointwise.h>

#include <algorithm>

#include "core/record/worker_thread.h"
#include "core/tensor/impl.h"
#include "ir/fail.h"
#include "ir/ops/ops.h"

namespace tarry::core {
namespace {

using distributed::ReduceOp;
namespace ops = ir::ops;

ir::Reduction reduction_of(ReduceOp op) {
  switch (op) {
    case ReduceOp::SUM: return ir::Reduction::kSum;
    case ReduceOp::AVG: return ir::Reduction::kAvg;
    case ReduceOp::PRODUCT: return ir::Reduction::kProduct;
    case ReduceOp::MIN: return ir::Reduction::kMin;
    case ReduceOp::MAX: return ir::Reduction::kMax;
    case ReduceOp::PREMUL_SUM: return ir::Reduction::kPremulSum;
  }
  fail(call_name(), "{} is not a reduce op", static_cast<int>(op));
}

}  // namespace

Member::Member(distributed::ProcessGroup group, ir::Why why)
    : id_(group.id()), rank_(group.rank()), size_(group.size()), why_(why) {
  check_job();
  if (rank_ >= 0) return;
  const std::vector<int64_t> ranks(group.ranks().begin(), group.ranks().end());
  fail(call_name(), "rank {} is not in group {}, whose ranks are {}",
       distributed::ProcessGroup().rank(), id_, ir::to_string(ranks));
}

void Member::check_rank(std::string_view role, int rank) const {
  if (rank >= 0 && rank < size_) return;
  fail(call_name(), "{} {} is out of range: ranks within group {} go from 0 to {}", role, rank, id_,
       size_ - 1);
}

void Member::check_peer(int peer) const {
  check_rank("peer", peer);
  if (peer == rank_) fail(call_name(), "peer {} is this rank itself", peer);
}

bool Member::is_root(int root) const {
  check_rank("root", root);
  return root == rank_;
}

Collected Member::issue(const ir::OpDef& op, ArrayRef<Argument> arguments,
                        ir::CollectiveAttrs attrs, ArrayRef<ir::Type> declared,
                        DeviceType device) const {
  if (why_ != ir::Why::kCall && is_loader_worker) {
    fail(call_name(),
         "a data loader's worker cannot move a distributed tensor between ranks; give the dataset "
         "its to_local() or full_tensor(), or use no workers");
  }
  attrs.group = id_;
  attrs.size = size_;
  attrs.why = why_;
  Issued issued = record_collective(op, arguments, attrs, declared, device);
  return {std::move(issued.results[0]), std::move(issued.ticket)};
}

Collected Member::issue_reduction(const ir::OpDef& op, const Tensor& tensor, ReduceOp reduce_op,
                                  int root) const {
  Array operand = array_of(tensor);
  if (operand.dtype() == kInt16 && tensor.is_cuda()) {  // NCCL cannot reduce it.
    Collected wide = issue_reduction(op, tensor.to(kInt32), reduce_op, root);
    wide.result = array_of(make_tensor(std::move(wide.result)).to(kInt16));
    return wide;
  }
  if (reduce_op == ReduceOp::PREMUL_SUM) {
    if (!isFloatingType(operand.dtype())) {
      fail(call_name(), "a pre-multiplied sum needs a real tensor, but got {}",
           ir::to_string(operand.type()));
    }
    operand = array_of(tensor.detach() * reduce_op.factor());
  }
  return issue(op, {operand}, {.reduction = reduction_of(reduce_op), .root = root});
}

Collected Member::all_reduce(const Tensor& tensor, ReduceOp op) const {
  return issue_reduction(ops::all_reduce, tensor, op, -1);
}

Collected Member::broadcast(const Tensor& tensor, int root) const {
  // Off the root, whatever would compute the old value need not run.
  const Tensor operand = is_root(root) ? tensor : tensor.new_empty(tensor.sizes());
  return issue(ops::broadcast, {array_of(operand)}, {.root = root});
}

Collected Member::reduce(const Tensor& tensor, int root, ReduceOp op) const {
  check_rank("root", root);
  return issue_reduction(ops::reduce, tensor, op, root);
}

Collected Member::all_gather(const Tensor& piece) const {
  return issue(ops::all_gather, {array_of(piece)}, {});
}

Collected Member::gather(const Tensor& piece, int root) const {
  const ir::Type result{piece.dtype(), is_root(root) ? stacked(piece.sizes()) : DimVector{0}};
  return issue(ops::gather, {array_of(piece)}, {.root = root}, result);
}

Collected Member::reduce_scatter(const Tensor& stacked, ReduceOp op) const {
  return issue_reduction(ops::reduce_scatter, stacked, op, -1);
}

Collected Member::scatter(const Tensor& stacked, const ir::Type& piece, DeviceType device,
                          int root) const {
  if (!is_root(root)) return issue(ops::scatter, {}, {.root = root}, piece, device);
  return issue(ops::scatter, {array_of(stacked)}, {.root = root}, piece);
}

Collected Member::all_to_all(const Tensor& tensor, IntArrayRef received, IntArrayRef sent) const {
  if (received.size() != static_cast<size_t>(size_)) {
    fail(call_name(), "got output split sizes {}, but needs one for each of {} ranks",
         ir::to_string(received), size_);
  }
  DimVector list(sent);
  list.append(received);
  return issue(ops::all_to_all, {array_of(tensor)}, {.list = list});
}

Collected Member::barrier() const { return issue(ops::barrier, {}, {}); }

std::shared_ptr<Batch> Member::send(const Array& source, int peer) const {
  check_peer(peer);
  return add_send(id_, size_, source, peer);
}

std::shared_ptr<Batch> Member::receive(const Array& target, int peer) const {
  check_peer(peer);
  return add_receive(id_, size_, target, peer);
}

DimVector Member::stacked(IntArrayRef piece) const {
  DimVector sizes{size_};
  sizes.append(piece);
  return sizes;
}

DimVector Member::joined(IntArrayRef piece) const {
  if (piece.empty()) return {size_};
  DimVector sizes(piece);
  sizes[0] *= size_;
  return sizes;
}

DimVector Member::share_of(IntArrayRef sizes) const {
  if (sizes.empty() || sizes[0] % size_ != 0) {
    fail(call_name(), "dim 0 of shape {} does not split evenly among {} ranks",
         ir::to_string(sizes), size_);
  }
  DimVector share(sizes);
  share[0] /= size_;
  return share;
}

DimVector Member::splits(const Tensor& tensor, IntArrayRef given) const {
  if (given.empty()) return DimVector(size_, share_of(tensor.sizes())[0]);
  int64_t rows_left = tensor.dim() > 0 ? tensor.size(0) : -1;
  for (const int64_t rows : given) rows_left = rows < 0 || rows > rows_left ? -1 : rows_left - rows;
  if (given.size() != static_cast<size_t>(size_) || rows_left != 0) {
    fail(call_name(), "split sizes {} must share out dim 0 of shape {} among {} ranks",
         ir::to_string(given), ir::to_string(tensor.sizes()), size_);
  }
  return DimVector(given);
}

Array reshaped(Array array, IntArrayRef sizes) {
  array.sizes = DimVector(sizes);
  array.strides = ir::dense_strides(sizes);
  return array;
}

}  // namespace tarry::core
