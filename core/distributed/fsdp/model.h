// How fully_shard() has laid a module's parameters out, and the order of their collectives.
#pragma once

#include <tarry/distributed/fully_sharded.h>

#include "core/sharding/sharding.h"

namespace tarry::core {

class ShardedModel : public std::enable_shared_from_this<ShardedModel> {
 public:
  struct Parameter {
    Tensor tensor;
    ShardingPtr stored;
    Sharding gathered;    // The same, but replicated over the data-parallel mesh.
    ShardingPtr visible;  // What forward() sees: null, unless it is tensor-parallel too.
    size_t unit = 0;
  };

  // One step of a backward pass.
  struct Step {
    enum Kind : uint8_t { kGather, kReduce };

    Kind kind;
    size_t unit;
  };

  // A unit is gathered for the backward pass only after the gradients of the one this much later
  // have been reduced. The one between may share an op with either.
  static constexpr size_t kLag = 2;

  // Shards the module's parameters, but for those that another of these has claimed.
  ShardedModel(const nn::Module& module, const Mesh& data_mesh,
               const distributed::FullyShardOptions& given);

  // A pointer to it that claims the module and its parameters while any copy lives. A graph should
  // hold shared_from_this() instead, as it may outlive the module.
  std::shared_ptr<ShardedModel> claimed();

  // Shards those that are not, as after set_data(). `source` is as a Placing's group.
  void shard_parameters(std::optional<distributed::ProcessGroup> source = {}) const;

  // Whether the backward pass gathers it again.
  bool is_regathered(size_t unit) const {
    return options.reshard_after_forward() && unit > 0 && unit + 1 < units.size();
  }

  const Mesh& mesh;
  const distributed::FullyShardOptions options;
  std::vector<Parameter> parameters;
  // Of indices of parameters. The first has all vectors, which are small and which modules seldom
  // register in the order of their use. The others have the rest, in order.
  std::vector<std::vector<size_t>> units;
  std::vector<Step> backward;
  bool is_running = false;  // Its forward pass.
  bool has_warned = false;

 private:
  void add_parameters(const nn::Module& module);
  void plan_backward();
  void claim(bool is_claimed) const;

  const void* module_;
};

}  // namespace tarry::core
