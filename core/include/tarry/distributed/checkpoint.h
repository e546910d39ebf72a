// Checkpoints that each rank writes its part of, and that load on any number of ranks and under
// any sharding. docs/checkpoints.md has the format.
//
//   dist::save_checkpoint("run", model->state_dict(), optimizer, {{"step", "100"}});
//   auto notes = dist::load_checkpoint("run", model->state_dict(), optimizer);
//
// Every rank of the world makes each call, with a folder that all of them can reach. Both flush and
// block. If one rank cannot do its part, all throw, and neither the folder's checkpoint nor the
// program's state has changed.
#pragma once

#include <tarry/optim/optimizer.h>
#include <tarry/serialize.h>

namespace tarry::distributed {

// Replaces the folder's checkpoint, atomically. A plain tensor is taken from the lowest rank that
// has one of its name. It also keeps each rank's default random generators, and rank 0's metadata.
void save_checkpoint(const std::string& folder, const serialize::StateDict& tensors,
                     const serialize::Metadata& metadata = {});
void save_checkpoint(const std::string& folder, const serialize::StateDict& tensors,
                     const optim::Optimizer& optimizer, const serialize::Metadata& metadata = {});

// Writes to each of `tensors`, which keep their placements and must have the saved sizes. Restores
// the random generators, and returns the metadata.
serialize::Metadata load_checkpoint(const std::string& folder, const serialize::StateDict& tensors);
serialize::Metadata load_checkpoint(const std::string& folder, const serialize::StateDict& tensors,
                                    optim::Optimizer& optimizer);

// Whether a save to the folder has ever finished. It is local.
bool has_checkpoint(const std::string& folder);

}  // namespace tarry::distributed
