// The collectives of collectives.h, writing into existing tensors, which may be any views. As in
// c10d, autograd does not see them.
//
//   for (tarry::Tensor& p : model->parameters()) dist::all_reduce_(p.grad(), dist::ReduceOp::AVG);
#pragma once

#include <tarry/distributed/process_group.h>
#include <tarry/distributed/reduce_op.h>
#include <tarry/distributed/work.h>
#include <tarry/tensor.h>

namespace tarry::distributed {

Work all_reduce_(const Tensor& tensor, ReduceOp op = ReduceOp::SUM, ProcessGroup group = {});
Work broadcast_(const Tensor& tensor, int root, ProcessGroup group = {});
// Writes only on the root.
Work reduce_(const Tensor& tensor, int root, ReduceOp op = ReduceOp::SUM, ProcessGroup group = {});

// In these four, the larger tensor is the members' pieces, stacked or joined along dim 0. Where
// only the root has one, the others may pass an undefined Tensor.
Work all_gather_(const Tensor& output, const Tensor& input, ProcessGroup group = {});
Work gather_(const Tensor& output, const Tensor& input, int root, ProcessGroup group = {});
Work reduce_scatter_(const Tensor& output, const Tensor& input, ReduceOp op = ReduceOp::SUM,
                     ProcessGroup group = {});
Work scatter_(const Tensor& output, const Tensor& input, int root, ProcessGroup group = {});

// Empty split sizes mean equal shares.
Work all_to_all_(const Tensor& output, const Tensor& input, IntArrayRef output_split_sizes = {},
                 IntArrayRef input_split_sizes = {}, ProcessGroup group = {});

Work isend(const Tensor& tensor, int peer, ProcessGroup group = {});
Work irecv(const Tensor& tensor, int peer, ProcessGroup group = {});
Work ibarrier(ProcessGroup group = {});

}  // namespace tarry::distributed
