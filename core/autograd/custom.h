// Gradients for tensors that are made outside dispatch(), such as the results of collectives.
//
//   Tensor sum = make_tensor(record(ir::ops::all_reduce, {array_of(x)}, attrs));
//   attach_backward(x, sum, [group](TensorList gradients) -> std::vector<Tensor> {
//     return {all_reduce(gradients[0], group)};
//   });
#pragma once

#include <tarry/tensor.h>

namespace tarry::core {

class Node;

// Takes a gradient for each output, plain if that is, with zeros for those that the loss does not
// use. Returns one for each input, of that input's sizes, dtype and device, or undefined for zero.
using BackwardFunction = std::function<std::vector<Tensor>(TensorList gradients)>;

// Whether gradients are on and some input requires one.
bool needs_backward(TensorList inputs);

// Makes the new tensors `outputs` depend on `inputs`, unless !needs_backward(inputs). `backward`
// runs under the current call and lives as long as the graph, so it should capture no tensor.
void attach_backward(TensorList inputs, TensorList outputs, BackwardFunction backward);

// From a hook or a backward function: runs `callback` once, when the pass under way has accumulated
// every gradient, under the call that began the pass. A pass that throws runs none, and nor does
// autograd::grad(), which accumulates nothing.
void queue_callback(std::function<void()> callback);

// Takes what the pass under way has so far for one output of a node that it has yet to visit.
Tensor take_gradient(const Node& node, uint32_t output);
// Whether that pass applies it.
bool is_needed(const Node& node);

// Differs for each backward pass of the process; 0 outside any. With it a hook can tell whether it
// is the first of its pass, even after a pass that threw.
uint64_t current_backward_pass();

}  // namespace tarry::core
