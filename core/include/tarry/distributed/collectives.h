// Collectives as ordinary ops: each returns a plain Tensor at once, and the compiler decides when
// to launch it, with which others, and where to wait.
//
//   tarry::Tensor weight = dist::all_gather(shard);
//   x.mm(weight).sum().backward();  // shard.grad() comes from a reduce_scatter.
//
// All members must make the same calls in the same order, whether or not they use the results, and
// each call with tensors that are all on the CPU or all on GPUs.
// Roots and peers are ranks within the group. Gradients are those of the sum of all members'
// losses, and are collectives themselves: every member must run backward() through its result.
#pragma once

#include <tarry/distributed/process_group.h>
#include <tarry/distributed/reduce_op.h>
#include <tarry/tensor.h>

namespace tarry::distributed {

Tensor all_reduce(const Tensor& tensor, ReduceOp op = ReduceOp::SUM, ProcessGroup group = {});
// The root's tensor. The others' give only the type and the device.
Tensor broadcast(const Tensor& tensor, int root, ProcessGroup group = {});
// Empty off the root.
Tensor reduce(const Tensor& tensor, int root, ReduceOp op = ReduceOp::SUM, ProcessGroup group = {});

// The members' tensors, joined along dim 0. Tensors with no dims are stacked.
Tensor all_gather(const Tensor& tensor, ProcessGroup group = {});
// The same, but empty off the root.
Tensor gather(const Tensor& tensor, int root, ProcessGroup group = {});

// This rank's share of the reduced tensor, whose dim 0 the group's size must divide.
Tensor reduce_scatter(const Tensor& tensor, ReduceOp op = ReduceOp::SUM, ProcessGroup group = {});
// This rank's share of the root's tensor. The others' give only the type and the device.
Tensor scatter(const Tensor& tensor, int root, ProcessGroup group = {});

// Sends each member a run of rows, and joins the runs received. They are equal shares, or of the
// given lengths.
Tensor all_to_all(const Tensor& tensor, ProcessGroup group = {});
Tensor all_to_all(const Tensor& tensor, IntArrayRef output_split_sizes,
                  IntArrayRef input_split_sizes, ProcessGroup group = {});

// Sends and receives that are issued before any of them is needed progress together, so every rank
// of a ring may send first. A read ends such a batch, unless it has an isend or irecv whose Work is
// still alive.
//
// Returns an empty tensor, through which backward() receives the gradient.
Tensor send(const Tensor& tensor, int peer, ProcessGroup group = {});
// `like` gives the type and the device. If it requires grad, backward() sends the gradient back.
Tensor recv(const Tensor& like, int peer, ProcessGroup group = {});

// Flushes, and blocks until all members have called it. It does not wait for the GPU.
void barrier(ProcessGroup group = {});

}  // namespace tarry::distributed
