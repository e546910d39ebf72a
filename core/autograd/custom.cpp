#include "core/autograd/custom.h"

#include <tarry/factories.h>

#include "core/autograd/history.h"
#include "core/autograd/placement.h"

namespace tarry::core {
namespace {

class CustomNode final : public Node {
 public:
  CustomNode(Edges inputs, TensorList outputs, BackwardFunction backward)
      : Node(std::move(inputs), outputs.size()), backward_(std::move(backward)) {
    outputs_.reserve(outputs.size());
    for (const Tensor& output : outputs) {
      outputs_.push_back(
          {DimVector(output.sizes()), output.options(), !is_distributed(array_of(output))});
    }
  }

  void apply(const Step& step) override {
    std::vector<Tensor> gradients = step.gradients.vec();
    for (size_t i = 0; i < gradients.size(); ++i) {
      if (!gradients[i].defined()) gradients[i] = zeros(outputs_[i].sizes, outputs_[i].options);
      if (outputs_[i].is_plain) gradients[i] = placed_gradient(gradients[i], nullptr);
    }
    std::vector<Tensor> results = backward_(gradients);
    for (size_t i = 0; i < step.results.size(); ++i) step.results[i] = std::move(results.at(i));
  }

 private:
  struct Output {
    DimVector sizes;
    TensorOptions options;
    bool is_plain;
  };

  std::vector<Output> outputs_;
  BackwardFunction backward_;
};

}  // namespace

bool needs_backward(TensorList inputs) {
  return std::any_of(inputs.begin(), inputs.end(), is_tracked);
}

void attach_backward(TensorList inputs, TensorList outputs, BackwardFunction backward) {
  if (!needs_backward(inputs)) return;
  Edges edges;
  edges.reserve(inputs.size());
  for (const Tensor& input : inputs) edges.push_back(history_of(input));
  const auto node = std::make_shared<CustomNode>(std::move(edges), outputs, std::move(backward));
  for (uint32_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].is_floating_point()) impl_of(outputs[i]).history = {node, i};
  }
}

}  // namespace tarry::core
