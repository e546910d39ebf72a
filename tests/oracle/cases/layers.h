// For the cases of modules, whose own parameters are random.
#pragma once

#include "tests/oracle/operands.h"

namespace oracle {

namespace nn = torch::nn;
namespace F = torch::nn::functional;

// Makes each parameter a pattern times one element of the vector `scales`, whose gradient then
// tells of theirs.
template <typename Holder>
Holder scaled(Holder module, const Tensor& scales) {
  module->to(scales.scalar_type());
  int64_t i = 0;
  for (Tensor& parameter : module->parameters()) {
    const Tensor values = pattern(parameter.sizes(), i, -1, 1).to(scales.options());
    parameter.requires_grad_(false).copy_(values * scales[i++ % scales.size(0)]);
  }
  return module;
}

// What a module prints, and the names and sizes of what it would save.
template <typename Holder>
std::string outline(const Holder& module) {
  std::ostringstream text;
  text << module;
  for (const auto& item : module->named_parameters()) text << ' ' << item.key() << item->sizes();
  for (const auto& item : module->named_buffers()) text << " buffer " << item.key();
  return text.str();
}

template <typename... Holders>
std::string outlines(const Holders&... modules) {
  return ((outline(modules) + '\n') + ...);
}

}  // namespace oracle
