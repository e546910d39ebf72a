// What the modules of tarry/nn/spatial.h are written with.
#pragma once

#include <tarry/nn/spatial.h>

#include <sstream>
#include <tuple>

#include "core/nn/layer_call.h"
#include "ir/fail.h"

namespace tarry::nn {

// The one for D dimensions.
template <size_t D, typename... Three>
constexpr auto for_dims(Three... choices) {
  return std::get<D - 1>(std::tuple(choices...));
}

// As LibTorch prints settings.
template <typename... Parts>
std::string streamed(const Parts&... parts) {
  std::ostringstream out;
  out << std::boolalpha;
  (out << ... << parts);
  return out.str();
}

}  // namespace tarry::nn

#define TARRY_SPATIAL_KIND(family) for_dims<D>(family "1d", family "2d", family "3d")

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a template's name.
#define TARRY_INSTANTIATE_SPATIAL(Template) \
  template class Template<1>;               \
  template class Template<2>;               \
  template class Template<3>
// NOLINTEND(bugprone-macro-parentheses)
