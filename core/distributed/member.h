// What the functional and in-place collectives share: checking arguments, and recording.
#pragma once

#include <tarry/distributed/process_group.h>
#include <tarry/distributed/reduce_op.h>
#include <tarry/tensor.h>

#include "core/record/batch.h"
#include "core/record/call.h"

namespace tarry::core {

struct WorkImpl {
  std::shared_ptr<Ticket> ticket = nullptr;
  std::shared_ptr<Batch> batch = nullptr;  // In place of the ticket, for a send or receive.
  bool is_barrier = false;
};

// A collective with one result.
struct Collected {
  Array result;
  std::shared_ptr<Ticket> ticket;
};

// This rank's part in a group. "Stacked" is with a first dimension of one piece per member.
class Member {
 public:
  // Throws unless this rank is one, and if the job has failed.
  explicit Member(distributed::ProcessGroup group, ir::Why why = ir::Why::kCall);

  int rank() const { return rank_; }
  int size() const { return size_; }
  // Throws unless `root` is in the group.
  bool is_root(int root) const;

  Collected all_reduce(const Tensor& tensor, distributed::ReduceOp op) const;
  Collected broadcast(const Tensor& tensor, int root) const;
  Collected reduce(const Tensor& tensor, int root, distributed::ReduceOp op) const;
  Collected all_gather(const Tensor& piece) const;
  Collected gather(const Tensor& piece, int root) const;
  Collected reduce_scatter(const Tensor& stacked, distributed::ReduceOp op) const;
  // `stacked` is used only on the root.
  Collected scatter(const Tensor& stacked, const ir::Type& piece, DeviceType device,
                    int root) const;
  Collected all_to_all(const Tensor& tensor, IntArrayRef received, IntArrayRef sent) const;
  Collected barrier() const;
  std::shared_ptr<Batch> send(const Array& source, int peer) const;
  std::shared_ptr<Batch> receive(const Array& target, int peer) const;

  DimVector stacked(IntArrayRef piece) const;
  DimVector joined(IntArrayRef piece) const;
  // The sizes of one member's share of dim 0. Throws unless the shares are equal.
  DimVector share_of(IntArrayRef sizes) const;
  // `given`, checked against the rows of `tensor`, or equal shares of them if it is empty.
  DimVector splits(const Tensor& tensor, IntArrayRef given) const;

 private:
  void check_rank(std::string_view role, int rank) const;
  void check_peer(int peer) const;
  Collected issue(const ir::OpDef& op, ArrayRef<Argument> arguments, ir::CollectiveAttrs attrs,
                  ArrayRef<ir::Type> declared = {}, DeviceType device = kCPU) const;
  Collected issue_reduction(const ir::OpDef& op, const Tensor& tensor,
                            distributed::ReduceOp reduce_op, int root) const;

  int id_;
  int rank_;
  int size_;
  ir::Why why_;
};

// A dense array, in another shape.
Array reshaped(Array array, IntArrayRef sizes);

}  // namespace tarry::core
