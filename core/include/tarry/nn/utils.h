// Functions of all the parameters of a model.
//
//   loss.backward();
//   double norm = nn::utils::clip_grad_norm_(model->parameters(), 1.0);
//   optimizer.step();
#pragma once

#include <tarry/tensor.h>

namespace tarry::nn::utils {

// Scales the gradients so that their norm, taken as one vector, is at most `max_norm`. A tied
// parameter counts once. It returns the norm that they had, so it flushes and blocks as a read
// does.
double clip_grad_norm_(TensorList parameters, double max_norm, double norm_type = 2.0,
                       bool error_if_nonfinite = false);
// Clamps each element of the gradients to [-clip_value, clip_value].
void clip_grad_value_(TensorList parameters, double clip_value);

// All their elements, end to end.
Tensor parameters_to_vector(TensorList parameters);
// The inverse. The parameters come to share the vector's storage.
void vector_to_parameters(const Tensor& vector, TensorList parameters);

}  // namespace tarry::nn::utils
