#include "core/sharding/factories.h"

#include <utility>

#include "core/distributed/member.h"
#include "core/sharding/local.h"
#include "core/sharding/view.h"
#include "core/tensor/impl.h"
#include "core/tensor/layout.h"
#include "ir/ops/ops.h"

namespace tarry::core {
namespace {

namespace ops = ir::ops;

Array progression(int64_t count, int64_t first, int64_t step, DeviceType device) {
  return record(ops::iota, {Scalar(first), Scalar(step)}, {}, ir::Type{kInt64, {count}}, device);
}

// From operands and not from an upload, which would block on a GPU. The difference may wrap.
Array pair_of(uint64_t first, uint64_t second, DeviceType device) {
  const Array rise = record(ops::mul, {progression(2, 0, 1, device), Scalar(second - first)});
  return record(ops::add, {rise, Scalar(first)});
}

// Where each element of this rank's piece is in the whole.
Array positions_of(const Sharding& sharding, DeviceType device) {
  const Box box = sharding.box();
  const DimVector strides = ir::dense_strides(sharding.sizes);
  Array positions = record(ops::copy, {Scalar(0)}, {}, ir::Type{kInt64, box.sizes}, device);
  for (size_t dim = 0; dim < strides.size(); ++dim) {
    Array steps =
        progression(box.sizes[dim], box.offsets[dim] * strides[dim], strides[dim], device);
    steps.sizes = box.sizes;
    steps.strides = DimVector(strides.size());
    steps.strides[dim] = 1;
    positions = record(ops::add, {positions, steps});
  }
  return positions;
}

// Every rank draws from the stream of the mesh's first, so that replicas agree whatever the seeds.
Array draw(const ir::OpDef& op, ArrayRef<Argument> numbers, const Sharding& sharding,
           ScalarType dtype, DeviceType device) {
  Array key = pair_of(numbers[0].scalar.toLong(), numbers[1].scalar.toLong(), device);
  if (sharding.mesh->ranks.size() > 1) {
    key = Member(sharding.mesh->everyone, ir::Why::kSeed).broadcast(make_tensor(key), 0).result;
  }
  const Array positions = positions_of(sharding, device);
  return record(op, {key, positions}, {}, ir::Type{dtype, positions.sizes});
}

}  // namespace

constinit thread_local const PlacedLike* PlacedLike::current_ = nullptr;

PlacedLike::PlacedLike(const Array& model, Firmness firmness)
    : outer_(current_),
      model_(sharding_of(model)),
      data_mesh_(data_mesh_of(model)),
      firmness_(firmness) {
  if (model_ && model_->has_partial())
    model_ = std::make_shared<Sharding>(model_->without_partials());
  current_ = this;
}

Array PlacedLike::generate(const ir::OpDef& op, ArrayRef<Argument> numbers, const ir::Type& type,
                           DeviceType device) const {
  const ShardingPtr sharding =
      type.shape == model_->sizes ? model_ : std::make_shared<Sharding>(*model_->mesh, type.shape);
  const Box box = sharding->box();
  Array piece;
  if (&op == &ops::uniform || &op == &ops::normal) {
    piece = draw(op, numbers, *sharding, type.dtype, device);
  } else if (&op == &ops::iota) {
    piece = snapshot(cut(record(op, numbers, {}, type, device), Box::whole(type.shape), box));
  } else {
    piece = record(op, numbers, {}, ir::Type{type.dtype, box.sizes}, device);
  }
  Array result = distributed_array(sharding, std::move(piece));
  result.storage->distributed->data_mesh = data_mesh_;
  result.storage->distributed->is_blank = firmness_ == kUntilWritten && sharding->is_replicated();
  return result;
}

}  // namespace tarry::core
