#include "core/distributed/fsdp/model.h"

#include <mutex>
#include <set>

#include "core/distributed/parameters.h"
#include "core/nn/parameters.h"
#include "core/record/call.h"
#include "core/sharding/storage.h"
#include "core/sharding/view.h"
#include "ir/fail.h"

namespace tarry::core {
namespace {

// The modules and parameters that some ShardedModel has claimed.
class Claims {
 public:
  static Claims& get() {
    static auto* const instance = new Claims;
    return *instance;
  }

  bool has(const void* object) const {
    const std::lock_guard lock(mutex_);
    return objects_.contains(object);
  }
  void set(const void* object, bool is_claimed) {
    const std::lock_guard lock(mutex_);
    if (is_claimed) objects_.insert(object);
    if (!is_claimed) objects_.erase(object);
  }

 private:
  mutable std::mutex mutex_;
  std::set<const void*> objects_;
};

// Null for a plain one. A clone of a sharded parameter counts as what that was.
ShardingPtr before_sharding(const Mesh& data_mesh, const Tensor& tensor) {
  ShardingPtr held = sharding_of(array_of(tensor));
  const Mesh* earlier = data_mesh_of(array_of(tensor));
  if (earlier == nullptr || *earlier != data_mesh) return held;
  const Mesh* rest = rest_of(*held->mesh, data_mesh);
  return rest != nullptr ? std::make_shared<Sharding>(held->lowered_to(*rest)) : nullptr;
}

Sharding replicated_over(const Mesh& data_mesh, const Sharding& held) {
  const Mesh* both = spanning(data_mesh, *held.mesh);
  if (both == nullptr || both->ndim() != data_mesh.ndim() + held.mesh->ndim()) {
    fail(call_name(),
         "a parameter is already spread over {}, so it cannot be sharded over {}; the two must be "
         "different dimensions of one mesh",
         to_string(*held.mesh), to_string(data_mesh));
  }
  return held.without_partials().lifted_to(*both);
}

// Along the first dimension that is still whole. One that has none stays replicated.
Sharding sharded_over(const Mesh& data_mesh, Sharding sharding) {
  const size_t axis = sharding.mesh->dim_of(data_mesh, data_mesh.ndim() - 1);
  int64_t dim = 0;
  while (sharding.is_sharded(dim)) ++dim;
  if (dim < std::ssize(sharding.sizes)) {
    sharding.splits[axis] = Split::shard(dim, sharding.even_cuts(axis, dim));
  }
  return sharding;
}

}  // namespace

ShardedModel::ShardedModel(const nn::Module& module, const Mesh& data_mesh,
                           const distributed::FullyShardOptions& given)
    : mesh(data_mesh), options(given), units(1), module_(&module) {
  if (Claims::get().has(module_)) {
    fail(call_name(), "this {} is fully sharded already; use what the first call returned",
         module.name());
  }
  if (options.param_dtype() && !isFloatingType(*options.param_dtype())) {
    fail(call_name(), "param_dtype must be real, but is {}", ir::name_of(*options.param_dtype()));
  }
  add_parameters(module);
  plan_backward();
  shard_parameters(mesh.everyone);
  for (const Tensor& buffer : nn::distinct(module.buffers())) {
    take_values_of(0, buffer, mesh.everyone);
  }
}

std::shared_ptr<ShardedModel> ShardedModel::claimed() {
  claim(true);
  return {this, [self = shared_from_this()](ShardedModel*) { self->claim(false); }};
}

void ShardedModel::claim(bool is_claimed) const {
  Claims::get().set(module_, is_claimed);
  for (const Parameter& parameter : parameters)
    Claims::get().set(&impl_of(parameter.tensor), is_claimed);
}

void ShardedModel::add_parameters(const nn::Module& module) {
  int64_t room = -1;
  for (const Tensor& tensor : nn::distinct(module.parameters())) {
    if (Claims::get().has(&impl_of(tensor))) continue;  // An inner module has been sharded.
    const ShardingPtr visible = before_sharding(mesh, tensor);
    const Sharding gathered =
        visible ? replicated_over(mesh, *visible) : Sharding(mesh, tensor.sizes());
    const auto bytes = static_cast<int64_t>(tensor.nbytes());
    const bool is_vector = tensor.dim() < 2;
    if (!is_vector && bytes > room) {
      units.emplace_back();
      room = options.unit_bytes();
    }
    if (!is_vector) room -= bytes;
    const size_t unit = is_vector ? 0 : units.size() - 1;
    units[unit].push_back(parameters.size());
    parameters.push_back({tensor, std::make_shared<Sharding>(sharded_over(mesh, gathered)),
                          gathered, visible, unit});
  }
}

void ShardedModel::plan_backward() {
  for (size_t unit = units.size(); unit-- > 0;) {
    if (unit + kLag < units.size()) backward.push_back({Step::kReduce, unit + kLag});
    if (is_regathered(unit)) backward.push_back({Step::kGather, unit});
  }
  for (size_t unit = std::min(kLag, units.size()); unit-- > 0;) {
    backward.push_back({Step::kReduce, unit});
  }
}

void ShardedModel::shard_parameters(std::optional<distributed::ProcessGroup> source) const {
  std::vector<Placing> placings;
  for (const Parameter& parameter : parameters) {
    if (parameter.tensor.sizes() != parameter.stored->sizes) {
      fail(call_name(), "a parameter has been resized");
    }
    if (is_placed(array_of(parameter.tensor), parameter.stored)) continue;
    placings.push_back({parameter.tensor, parameter.stored, source});
  }
  move_parameters(placings);
  for (const Parameter& parameter : parameters) {
    array_of(parameter.tensor).storage->distributed->data_mesh = &mesh;
  }
}

}  // namespace tarry::core
