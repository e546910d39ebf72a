#include <tarry/distributed/fully_sharded.h>

#include "core/distributed/fsdp/unsharding.h"

namespace tarry::distributed {

ParameterSharder::ParameterSharder(const nn::Module& module, const DeviceMesh& mesh,
                                   FullyShardOptions options) {
  TARRY_CALL("fully_shard");
  model_ =
      std::make_shared<core::ShardedModel>(module, core::joined_mesh(mesh), options)->claimed();
}

Tensor ParameterSharder::input(const Tensor& tensor) const {
  TARRY_CALL("fully_shard");
  const std::optional<ScalarType> dtype = model_->options.param_dtype();
  return dtype && tensor.defined() && tensor.is_floating_point() ? tensor.to(*dtype) : tensor;
}

ParameterSharder::Forward::Forward(const ParameterSharder& sharder) {
  TARRY_CALL("fully_shard");
  unsharding_ = std::make_shared<core::Unsharding>(sharder.model_->shared_from_this());
  unsharding_->stand_in();
}

ParameterSharder::Forward::~Forward() { unsharding_->restore(); }

Tensor ParameterSharder::Forward::output(const Tensor& tensor) const {
  TARRY_CALL("fully_shard");
  return tensor.defined() ? unsharding_->output(tensor) : tensor;
}

void ParameterSharder::Forward::finish() const {
  TARRY_CALL("fully_shard");
  unsharding_->finish_forward();
}

}  // namespace tarry::distributed
