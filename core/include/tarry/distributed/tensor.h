// Tensors that are spread over a mesh. Such a tensor is a Tensor: it has the sizes of the whole,
// and every op, module and optimizer gives the values and gradients that it would on one device.
//
//   tarry::Tensor w = dist::distribute_tensor(weight, mesh, {dist::Shard(1)});
//   tarry::Tensor y = dist::full_tensor(x.mm(w).relu());
//
// All members of the mesh must make the same calls on it. A plain tensor that meets one counts as
// replicated, so it must be the same on all of them.
#pragma once

#include <optional>

#include <tarry/distributed/device_mesh.h>
#include <tarry/distributed/placement.h>
#include <tarry/tensor.h>

namespace tarry::distributed {

// Takes the values of `source`, a rank within the mesh. With none, each rank cuts its piece from
// its own `full`, and nothing moves. A leaf gives a new leaf, as a parameter must be, so only any
// other tensor gets a gradient.
Tensor distribute_tensor(const Tensor& full, const DeviceMesh& mesh, const Placements& placements,
                         std::optional<int> source = 0);

// The tensor of which each rank holds `local`. If it is sharded and `sizes` are not given, the
// ranks compare theirs, which flushes and blocks.
Tensor from_local(const Tensor& local, const DeviceMesh& mesh, const Placements& placements,
                  std::optional<IntArrayRef> sizes = std::nullopt);

Tensor redistribute(const Tensor& tensor, const Placements& placements);

// `grad_placements` say how the ranks' gradients of the result make up the whole one. By default a
// rank's is taken to be complete for what it holds. If ranks that hold the same values use them
// differently, it is Partial(). For a parameter of fully_shard() the default is Partial(AVG).

// This rank's piece. It shares the tensor's elements, unless its gradient is being tracked. That of
// a view which has to be gathered is a copy that cannot be written.
Tensor to_local(const Tensor& tensor, const Placements& grad_placements = {});

// All of it, as a plain tensor. Unless `async` is set, it flushes and blocks until that is ready.
Tensor full_tensor(const Tensor& tensor, const Placements& grad_placements = {},
                   bool async = false);

// All of it on `dst`, a rank within the mesh, and an undefined tensor on the others. Each element
// that `dst` lacks is sent once, or for a view that runs across the shards each of its base's. It
// has no gradient.
Tensor gather_full(const Tensor& tensor, int dst = 0);

bool is_distributed(const Tensor& tensor);
DeviceMesh device_mesh(const Tensor& tensor);
Placements placements(const Tensor& tensor);

}  // namespace tarry::distributed
