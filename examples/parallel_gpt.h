// The four ways in which ranks can share the training of a model made of gpt::Blocks. None changes
// the model's code.
//
//   const gpt::Parallel parallel(model, "fsdp+tp");
//   gpt::loss(parallel(tokens), next_tokens).backward();
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "gpt.h"

namespace gpt {

namespace dist = tarry::distributed;

class Parallel {
 public:
  template <typename Holder>
  Parallel(const Holder& model, const std::string& mode,
           const dist::FullyShardOptions& options = {})
      : mesh_(mesh_for(mode)) {
    if (mode == "tp" || mode == "fsdp+tp") {
      // Each pair needs one reduction, of the second layer's result.
      dist::parallelize_module(model, mesh_["tp"],
                               {{"blocks.*.qkv", dist::ColwiseParallel()},
                                {"blocks.*.projection", dist::RowwiseParallel()},
                                {"blocks.*.up", dist::ColwiseParallel()},
                                {"blocks.*.down", dist::RowwiseParallel()}});
    }
    if (mode == "ddp") {
      forward_ = calling(dist::DistributedDataParallel(model));
    } else if (mode == "tp") {
      forward_ = calling(model);
    } else {
      forward_ = calling(dist::fully_shard(model, mesh_["dp"], options));
    }
  }

  Tensor operator()(const Tensor& tokens) const { return forward_(tokens); }

  // The ranks that each take another share of a batch.
  dist::ProcessGroup data_group() const { return mesh_.group("dp"); }

  // Of those ranks' losses. Any rank may read it alone.
  Tensor mean(const Tensor& loss) const {
    const Tensor own = dist::is_distributed(loss) ? dist::to_local(loss.detach()) : loss.detach();
    return dist::all_reduce(own, dist::ReduceOp::AVG, data_group());
  }

 private:
  // Errors and dumps then give this line, and not one within std::function.
  template <typename Wrapper>
  static std::function<Tensor(const Tensor&)> calling(const Wrapper& wrapper) {
    return [wrapper](const Tensor& tokens) { return wrapper(tokens); };
  }

  static dist::DeviceMesh mesh_for(const std::string& mode) {
    const int ranks = dist::init_process_group().size();
    if (mode != "ddp" && mode != "fsdp" && mode != "tp" && mode != "fsdp+tp") {
      throw std::runtime_error("--parallel takes ddp, fsdp, tp or fsdp+tp, not '" + mode + "'");
    }
    const int splitting = mode == "tp" ? ranks : mode == "fsdp+tp" ? 2 : 1;
    if (ranks % splitting != 0) {
      throw std::runtime_error("fsdp+tp needs an even number of ranks, not " +
                               std::to_string(ranks));
    }
    return dist::DeviceMesh({ranks / splitting, splitting}, {"dp", "tp"});
  }

  dist::DeviceMesh mesh_;
  std::function<Tensor(const Tensor&)> forward_;
};

// Afterwards rank 0 can run the model alone, and the others cannot run it at all.
template <typename Holder>
void gather_to_first_rank(const Holder& model) {
  const std::vector<Tensor> parameters = model->parameters();
  std::vector<Tensor> wholes;  // All come first, since a tied parameter is listed twice.
  wholes.reserve(parameters.size());
  for (const Tensor& parameter : parameters) {
    wholes.push_back(dist::is_distributed(parameter) ? dist::gather_full(parameter) : Tensor());
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (wholes[i].defined()) parameters[i].set_data(wholes[i]);
  }
}

}  // namespace gpt
