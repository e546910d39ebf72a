// What grad_fn()->name() says. LibTorch names a node after the last of its own primitives that a
// call ran, which for most calls is the call itself.
#include <cctype>

#include "core/autograd/history.h"

namespace tarry::core {
namespace {

// The other calls, spelt as key_of() gives them.
constexpr std::pair<std::string_view, const char*> kNames[] = {
    {"operator[]", "SelectBackward0"},
    {"narrow", "SliceBackward0"},
    {"reshape", "ViewBackward0"},
    {"flatten", "ViewBackward0"},
    {"unflatten", "ViewBackward0"},
    {"viewas", "ViewBackward0"},
    {"expandas", "ExpandBackward0"},
    {"contiguous", "CloneBackward0"},
    {"to", "ToCopyBackward0"},
    {"typeas", "ToCopyBackward0"},
    {"cpu", "ToCopyBackward0"},
    {"cuda", "ToCopyBackward0"},
    {"square", "PowBackward0"},
    {"relu", "ReluBackward0"},
    {"leakyrelu", "LeakyReluBackward0"},
    {"elu", "EluBackward0"},
    {"gelu", "GeluBackward0"},
    {"silu", "SiluBackward0"},
    {"dropout", "MulBackward0"},
    {"conv1d", "ConvolutionBackward0"},
    {"conv2d", "ConvolutionBackward0"},
    {"conv3d", "ConvolutionBackward0"},
    {"convtranspose2d", "ConvolutionBackward0"},
    {"maxpool2d", "MaxPool2DWithIndicesBackward0"},
    {"avgpool2d", "AvgPool2DBackward0"},
    {"layernorm", "NativeLayerNormBackward0"},
    {"groupnorm", "NativeGroupNormBackward0"},
    {"batchnorm", "NativeBatchNormBackward0"},
    {"batchnorm1d", "NativeBatchNormBackward0"},
    {"batchnorm2d", "NativeBatchNormBackward0"},
    {"mseloss", "MseLossBackward0"},
    {"nllloss", "NllLossBackward0"},
    {"crossentropy", "NllLossBackward0"},
    {"crossentropyloss", "NllLossBackward0"},
    {"bceloss", "BinaryCrossEntropyBackward0"},
    {"bcewithlogitsloss", "BinaryCrossEntropyWithLogitsBackward0"},
};

std::string camel_case(std::string_view call) {
  std::string name;
  bool starts_word = true;
  for (const char letter : call) {
    const bool is_gap = letter == '_' || letter == ':';
    if (!is_gap) name += starts_word ? static_cast<char>(std::toupper(letter)) : letter;
    starts_word = is_gap;
  }
  return name;
}

// The same for a function, its in-place form and its module.
std::string key_of(std::string_view call) {
  std::string key = camel_case(call);
  for (char& letter : key) letter = static_cast<char>(std::tolower(letter));
  return key;
}

}  // namespace

std::string Node::name_for_overload(int number) const {
  const std::string_view call = call_.name != nullptr ? call_.name : "";
  const std::string key = key_of(call);
  if (label.call != nullptr && label.call == key) return label.name;
  for (const auto& [other, name] : kNames) {
    if (other == key) return name;
  }
  return camel_case(call) + "Backward" + std::to_string(number);
}

Tensor labelled(Tensor result, Node::Label label) {
  if (const Edge& history = impl_of(result).history) history.node->label = label;
  return result;
}

}  // namespace tarry::core
