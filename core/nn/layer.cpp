#include <tarry/nn/layer.h>

#include <tarry/factories.h>

#include <ostream>

#include "core/record/call.h"

namespace tarry::nn {

void Layer::pretty_print(std::ostream& out) const {
  out << "torch::nn::" << kind_ << '(' << settings() << ')';
}

std::string Layer::settings() const { return {}; }

Tensor Layer::add_parameter(std::string name, IntArrayRef sizes, bool is_wanted) {
  TARRY_CALL(kind_);
  return register_parameter(std::move(name),
                            is_wanted ? empty(sizes, get_default_device()) : Tensor());
}

}  // namespace tarry::nn
