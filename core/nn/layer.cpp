#include <tarry/nn/layer.h>

#include <tarry/factories.h>

#include <ostream>

#include "core/record/call.h"

namespace tarry::nn {

void BuiltInLayer::pretty_print(std::ostream& out) const {
  out << "torch::nn::" << kind_ << '(' << settings() << ')';
}

std::string BuiltInLayer::settings() const { return {}; }

Tensor BuiltInLayer::add_parameter(std::string name, IntArrayRef sizes, bool is_wanted) {
  TARRY_CALL(kind_);
  return register_parameter(std::move(name),
                            is_wanted ? empty(sizes, get_default_device()) : Tensor());
}

}  // namespace tarry::nn
