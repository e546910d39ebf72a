#include <tarry/distributed/tensor_parallel.h>
#include <tarry/nn/embedding.h>
#include <tarry/nn/linear.h>

#include <map>
#include <ranges>

#include "core/distributed/parameters.h"
#include "core/nn/parameters.h"
#include "core/record/call.h"
#include "core/sharding/view.h"
#include "ir/fail.h"

namespace tarry::distributed {

using namespace core;

namespace {

bool matches(std::string_view pattern, std::string_view path) {
  if (pattern.empty() || path.empty()) return pattern == path;
  return std::ranges::equal(std::views::split(pattern, '.'), std::views::split(path, '.'),
                            [](auto wanted, auto name) {
                              return std::ranges::equal(wanted, std::string_view("*")) ||
                                     std::ranges::equal(wanted, name);
                            });
}

// The dimension along which each of its tensors is to be sharded.
using ShardDims = std::map<Origin, int64_t>;

void add_layer(const std::string& path, const nn::Module& layer, ParallelStyle style,
               ShardDims& dims) {
  const auto add = [&](const Tensor& tensor, int64_t dim) {
    if (tensor.defined()) dims.try_emplace(origin_of(tensor), dim);
  };
  if (const auto* linear = layer.as<nn::Linear>()) {
    add(linear->weight, style.splits_outputs ? 0 : 1);
    if (style.splits_outputs) add(linear->bias, 0);
  } else if (const auto* embedding = layer.as<nn::Embedding>()) {
    add(embedding->weight, style.splits_outputs ? 1 : 0);
  } else {
    fail(call_name(), "\"{}\" is a {}, but only a Linear or an Embedding can be split", path,
         layer.name());
  }
}

ShardDims dims_for(const nn::Module& module, const ParallelPlan& plan) {
  ShardDims dims;
  for (const auto& [pattern, style] : plan) {
    bool is_found = false;
    module.apply([&](const std::string& path, const nn::Module& layer) {
      if (!matches(pattern, path)) return;
      add_layer(path, layer, style, dims);
      is_found = true;
    });
    if (!is_found) fail(call_name(), "no layer of {} matches \"{}\"", module.name(), pattern);
  }
  return dims;
}

}  // namespace

void parallelize_module(nn::Module& module, const DeviceMesh& mesh, const ParallelPlan& plan) {
  TARRY_CALL("parallelize_module");
  const Mesh& on = joined_mesh(mesh);
  if (on.ndim() != 1) fail(call_name(), "takes one dimension, so slice {}", to_string(on));
  const ShardDims dims = dims_for(module, plan);
  std::vector<Tensor> tensors = module.parameters();
  for (const Tensor& buffer : module.buffers()) tensors.push_back(buffer);
  for (const Tensor& tensor : tensors) {
    const ShardingPtr held = sharding_of(array_of(tensor));
    if (!held || *held->mesh == on) continue;
    fail(call_name(), "the module is already spread over {}; this must come before fully_shard()",
         to_string(*held->mesh));
  }

  std::vector<Placing> placings;
  for (const Tensor& tensor : nn::distinct(tensors)) {
    const auto dim = dims.find(origin_of(tensor));
    const bool is_plain = !is_distributed(array_of(tensor));
    if (!is_plain && dim == dims.end()) continue;  // An earlier call has placed it.
    const Placement placement = dim != dims.end() ? Shard(dim->second) : Placement();
    placings.push_back(
        {tensor, std::make_shared<Sharding>(on, array_of(tensor).type(), Placements{placement})});
    if (is_plain) placings.back().group = on.everyone;
  }
  move_parameters(placings);
}

}  // namespace tarry::distributed
