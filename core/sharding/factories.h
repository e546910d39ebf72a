// New tensors that are made for a distributed one, as by zeros_like() or normal_().
//
//   const PlacedLike scope(array_of(model));
//   return rand(model.sizes());
#pragma once

#include "core/record/record.h"
#include "core/sharding/sharding.h"

namespace tarry::core {

// While it lives, what generate() makes on this thread is on the mesh of `model`, if that has one:
// sharded as the model is if it has the same sizes, and otherwise replicated.
class PlacedLike {
 public:
  enum Firmness : uint8_t { kFirmly, kUntilWritten };  // See Distributed::is_blank.

  explicit PlacedLike(const Array& model, Firmness firmness = kFirmly);
  ~PlacedLike() { current_ = outer_; }
  PlacedLike(const PlacedLike&) = delete;
  PlacedLike& operator=(const PlacedLike&) = delete;

  // Null unless the innermost one has a distributed model.
  static const PlacedLike* current() { return current_ && current_->model_ ? current_ : nullptr; }

  // As record(), for an op whose operands are numbers.
  Array generate(const ir::OpDef& op, ArrayRef<Argument> numbers, const ir::Type& type,
                 DeviceType device) const;

 private:
  [[gnu::tls_model("initial-exec")]] static constinit thread_local const PlacedLike* current_;

  const PlacedLike* outer_;
  ShardingPtr model_;
  const Mesh* data_mesh_;
  Firmness firmness_;
};

}  // namespace tarry::core
