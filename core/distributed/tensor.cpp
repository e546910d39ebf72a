// The ways into and out of distributed tensors.
#include <tarry/distributed/tensor.h>

#include <sstream>

#include "core/autograd/placement.h"
#include "core/distributed/metadata.h"
#include "core/distributed/reduction_gradient.h"
#include "core/ops/compose.h"
#include "core/record/record.h"
#include "core/sharding/replicas.h"
#include "core/sharding/rooted.h"
#include "core/sharding/storage.h"
#include "core/sharding/view.h"

namespace tarry::distributed {

using namespace core;

namespace {

ShardingPtr checked_sharding(const Tensor& tensor) {
  ShardingPtr sharding = sharding_of(array_of(tensor));
  if (sharding) return sharding;
  fail(call_name(),
       "takes a distributed tensor, but {} is plain; make one with distribute_tensor()",
       describe(tensor));
}

ShardingPtr sharding_for(const Tensor& tensor, const Mesh& mesh, const Placements& placements) {
  return std::make_shared<Sharding>(mesh, array_of(tensor).type(), placements);
}

Tensor assembled(const Tensor& local, const ShardingPtr& sharding, std::string_view what);

// The gradient of the reduced value, from that of a share.
Tensor from_share_gradient(const Tensor& gradient, const Sharding& sharding) {
  int64_t factor = 1;
  for (size_t i = 0; i < sharding.splits.size(); ++i) {
    if (sharding.splits[i] == Split::partial(PartialOp::AVG)) factor *= sharding.mesh->shape[i];
  }
  return factor > 1 ? gradient * factor : gradient;
}

// This rank's piece under `sharding`. The ranks' gradients of it make one under `of_gradient`.
Tensor piece(const Tensor& tensor, const ShardingPtr& sharding, const ShardingPtr& of_gradient,
             ir::Why why) {
  const Array own = piece_of(array_of(tensor), *sharding, why);
  const Tensor local = make_tensor(snapshot(own));
  const ShardingPtr home = sharding_of(array_of(tensor));
  attach_backward(tensor, local, [=](TensorList gradients) {
    const Tensor whole =
        assembled(from_share_gradient(gradients[0], *sharding), of_gradient, "its gradient");
    return std::vector{home && home->has_partial() ? whole : placed_gradient(whole, home)};
  });
  return local;
}

// The gradient of a rank's share, from that of the reduced value.
std::function<Tensor(const Tensor&)> share_gradient(const Tensor& local, const Sharding& sharding) {
  std::vector<ReductionGradient> steps;
  Tensor share = local;
  for (size_t i = 0; i < sharding.splits.size(); ++i) {
    const Split& split = sharding.splits[i];
    if (!split.is_partial()) continue;
    const ProcessGroup line = sharding.mesh->lines[i];
    steps.emplace_back(share, split.op, line);
    const bool is_last = std::none_of(sharding.splits.begin() + i + 1, sharding.splits.end(),
                                      std::mem_fn(&Split::is_partial));
    if (!split.is_linear() && !is_last) share = all_reduce(share, split.op, line);
  }
  return [steps](Tensor gradient) {
    for (size_t i = steps.size(); i-- > 0;) gradient = steps[i](gradient);
    return gradient;
  };
}

Tensor assembled(const Tensor& local, const ShardingPtr& sharding, std::string_view what) {
  check_replicas(array_of(local), *sharding, what);
  const Tensor whole = make_tensor(distributed_array(sharding, snapshot(array_of(local))));
  if (!needs_backward(local)) return whole;
  const auto settled = std::make_shared<Sharding>(sharding->without_partials());
  // Each rank uses a share's gradient for itself, so its own gradient is Partial in turn.
  auto of_second = std::make_shared<Sharding>(*sharding);
  std::ranges::replace_if(of_second->splits, &Split::is_partial, Split::partial(PartialOp::SUM));
  attach_backward(local, whole, [=, own = share_gradient(local, *sharding)](TensorList gradients) {
    return std::vector{own(piece(gradients[0], settled, of_second, ir::Why::kGradient))};
  });
  return whole;
}

void average_over(const Mesh& data_mesh, Sharding& sharding) {
  for (size_t dim = 0; dim < data_mesh.ndim(); ++dim) {
    Split& split = sharding.splits[sharding.mesh->dim_of(data_mesh, dim)];
    if (split.is_replicate()) split = Split::partial(PartialOp::AVG);
  }
}

// `grad_placements`, for a gradient whose pieces are those under `held`.
ShardingPtr declared_sharding(const Tensor& tensor, const Sharding& held,
                              const Placements& grad_placements) {
  auto declared = std::make_shared<Sharding>(held.without_partials());
  if (grad_placements.empty()) {
    if (const Mesh* data_mesh = data_mesh_of(array_of(tensor))) average_over(*data_mesh, *declared);
    return declared;
  }
  const ShardingPtr given = sharding_for(tensor, *held.mesh, grad_placements);
  for (size_t i = 0; i < held.splits.size(); ++i) {
    const Split& split = given->splits[i];
    if (held.splits[i].is_shard() ? !split.shards(held.splits[i].dim) : split.is_shard()) {
      fail(call_name(), "the result holds {}, so its gradient cannot be {}", to_string(held),
           to_string(*given));
    }
    if (split.is_partial()) declared->splits[i] = split;
  }
  return declared;
}

std::vector<DimVector> sizes_of_all(const Tensor& local, const Mesh& mesh) {
  std::string own;
  for (const int64_t size : local.sizes()) own += std::to_string(size) + ' ';
  std::vector<DimVector> all;
  for (const std::string& text : share_text(own, mesh.everyone)) {
    std::istringstream numbers(text);
    DimVector& sizes = all.emplace_back();
    for (int64_t size = 0; numbers >> size;) sizes.push_back(size);
  }
  return all;
}

// The cuts that the ranks' pieces imply, going by those at the start of every other dimension.
void measure_cuts(Sharding& sharding, int64_t dim, const std::vector<DimVector>& pieces) {
  const Mesh& mesh = *sharding.mesh;
  DimVector finest{0};
  for (int64_t place = 0; place < std::ssize(pieces); ++place) {
    const DimVector at = mesh.coordinate_of(place);
    bool counts = true;
    for (size_t i = 0; i < at.size(); ++i) counts &= at[i] == 0 || sharding.splits[i].shards(dim);
    if (counts) finest.push_back(finest.back() + pieces[place][dim]);
  }
  sharding.sizes[dim] = finest.back();
  size_t step = finest.size() - 1;
  for (size_t i = 0; i < mesh.ndim(); ++i) {
    if (!sharding.splits[i].shards(dim)) continue;
    step /= mesh.shape[i];
    sharding.splits[i].cuts.clear();
    for (size_t j = 0; j < finest.size(); j += step) sharding.splits[i].cuts.push_back(finest[j]);
  }
}

ShardingPtr measured_sharding(const Tensor& local, const Mesh& mesh, Placements placements) {
  check_same_on_all(
      fmt::format("{} on {}{}", ir::name_of(local.dtype()), local.is_cuda() ? "the GPU" : "the CPU",
                  is_tracked(local) ? " with a gradient" : ""),
      mesh.everyone);
  const std::vector<DimVector> pieces = sizes_of_all(local, mesh);
  const auto refuse = [&](size_t place) {
    fail(call_name(), "pieces of sizes {} on rank {} and {} on rank {} do not fit together",
         ir::to_string(pieces[0]), mesh.ranks[0], ir::to_string(pieces[place]), mesh.ranks[place]);
  };
  for (size_t place = 0; place < pieces.size(); ++place) {
    if (pieces[place].size() != pieces[0].size()) refuse(place);
  }
  for (Placement& placement : placements) placement.lengths.clear();
  auto sharding = std::make_shared<Sharding>(mesh, ir::Type{local.dtype(), pieces[0]}, placements);
  for (int64_t dim = 0; dim < local.dim(); ++dim) measure_cuts(*sharding, dim, pieces);
  for (int64_t place = 0; place < std::ssize(pieces); ++place) {
    if (sharding->box(mesh.coordinate_of(place)).sizes != pieces[place]) refuse(place);
  }
  return sharding;
}

}  // namespace

Tensor distribute_tensor(const Tensor& full, const DeviceMesh& mesh, const Placements& placements,
                         std::optional<int> source) {
  TARRY_CALL("distribute_tensor");
  const Mesh& on = joined_mesh(mesh);
  const ShardingPtr sharding = sharding_for(full, on, placements);
  const Array& whole = array_of(full);
  check_plain(whole);
  if (!source) check_replicas(whole, on, "the tensor");
  const Array own = source ? scatter_from(*source, whole, *sharding)
                           : piece_of(whole, *sharding, ir::Why::kRequest);
  const Tensor result = make_tensor(distributed_array(sharding, snapshot(own)));
  if (full.is_leaf()) return result.requires_grad_(full.requires_grad());
  return derived_from(full, result, [](const Tensor& gradient, IntArrayRef) {
    return placed_gradient(gradient, nullptr);
  });
}

Tensor from_local(const Tensor& local, const DeviceMesh& mesh, const Placements& placements,
                  std::optional<IntArrayRef> sizes) {
  TARRY_CALL("from_local");
  const Mesh& on = joined_mesh(mesh);
  check_plain(array_of(local));
  if (!sizes && std::ranges::any_of(placements, &Placement::is_shard)) {
    return assembled(local, measured_sharding(local, on, placements), "the tensor");
  }
  const ir::Type type{local.dtype(), DimVector(sizes.value_or(local.sizes()))};
  ir::check_shape(call_name(), type.shape);
  const auto sharding = std::make_shared<Sharding>(on, type, placements);
  if (const Box box = sharding->box(); local.sizes() != box.sizes) {
    fail(call_name(), "this rank's piece of {} {} has sizes {}, but it gave {}",
         ir::to_string(type.shape), to_string(*sharding), ir::to_string(box.sizes),
         describe(local));
  }
  return assembled(local, sharding, "the tensor");
}

Tensor redistribute(const Tensor& tensor, const Placements& placements) {
  TARRY_CALL("redistribute");
  const Mesh& mesh = *checked_sharding(tensor)->mesh;
  return redistributed(tensor, sharding_for(tensor, mesh, placements), ir::Why::kRequest);
}

Tensor to_local(const Tensor& tensor, const Placements& grad_placements) {
  TARRY_CALL("to_local");
  const ShardingPtr held = checked_sharding(tensor);
  const ShardingPtr of_gradient = declared_sharding(tensor, *held, grad_placements);
  if (is_tracked(tensor)) {
    if (!held->has_nonlinear_partial()) return piece(tensor, held, of_gradient, ir::Why::kView);
    fail(call_name(), "a share of {} has no gradient; redistribute() or detach() it first",
         to_string(*held));
  }
  const Array& array = array_of(tensor);
  const Array own = piece_of(array, *held, ir::Why::kView);
  if (own.storage != array.storage->distributed->local.storage) own.storage->is_stray_copy = true;
  return make_tensor(own);
}

Tensor full_tensor(const Tensor& tensor, const Placements& grad_placements, bool async) {
  TARRY_CALL("full_tensor");
  const auto whole = std::make_shared<Sharding>(*checked_sharding(tensor)->mesh, tensor.sizes());
  Tensor full = piece(tensor, whole, declared_sharding(tensor, *whole, grad_placements),
                      ir::Why::kFullTensor);
  if (!async) await_value(array_of(full));
  return full;
}

Tensor gather_full(const Tensor& tensor, int dst) {
  TARRY_CALL("gather_full");
  checked_sharding(tensor);
  Array whole = gather_to(dst, array_of(tensor));
  return whole.storage ? make_tensor(std::move(whole)) : Tensor();
}

bool is_distributed(const Tensor& tensor) {
  return tensor.defined() && core::is_distributed(array_of(tensor));
}

DeviceMesh device_mesh(const Tensor& tensor) {
  TARRY_CALL("device_mesh");
  return DeviceMesh(*checked_sharding(tensor)->mesh);
}

Placements placements(const Tensor& tensor) {
  TARRY_CALL("placements");
  return checked_sharding(tensor)->placements();
}

}  // namespace tarry::distributed
