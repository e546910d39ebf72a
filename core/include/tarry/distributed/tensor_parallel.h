// Splits layers' weights over a mesh. The activations follow by the ops' sharding rules, so the
// model's code stays as it is.
//
//   dist::parallelize_module(*model, mesh["tp"], {{"blocks.*.up", dist::ColwiseParallel()},
//                                                 {"blocks.*.down", dist::RowwiseParallel()}});
#pragma once

#include <string>
#include <utility>
#include <vector>

#include <tarry/distributed/device_mesh.h>
#include <tarry/nn/module.h>

namespace tarry::distributed {

struct ParallelStyle {
  bool splits_outputs = true;
};

// Each rank has some of a Linear's outputs, or of an Embedding's features.
struct ColwiseParallel : ParallelStyle {};

// Each rank has some of a Linear's inputs, or of an Embedding's entries, and their results add up.
struct RowwiseParallel : ParallelStyle {
  RowwiseParallel() : ParallelStyle{false} {}
};

// Paths of Linear and Embedding layers, in which `*` stands for any one name.
using ParallelPlan = std::vector<std::pair<std::string, ParallelStyle>>;

// Shards the layers that `plan` names over a mesh of one dimension, and replicates all other
// parameters and buffers, with the values of the mesh's first rank. Handles to them stay valid, and
// a tied weight stays tied, in the first style that names it. The ranks must then give the module
// the same inputs, and its outputs are distributed tensors.
void parallelize_module(nn::Module& module, const DeviceMesh& mesh, const ParallelPlan& plan);

template <typename Contained>
[[gnu::always_inline]] inline void parallelize_module(const nn::ModuleHolder<Contained>& module,
                                                      const DeviceMesh& mesh,
                                                      const ParallelPlan& plan) {
  parallelize_module(*module, mesh, plan);
}

}  // namespace tarry::distributed
