// One step of a recurrent layer, with the signatures of namespace at. The input is [N, inputs] and
// the state [N, H]. The weights stack their gates: reset, update and new for a GRU, and input,
// forget, cell and output for an LSTM.
//
//   for (const tarry::Tensor& x : sequence.unbind()) h = tarry::gru_cell(x, h, w_ih, w_hh);
#pragma once

#include <tarry/tensor.h>

namespace tarry {

Tensor rnn_tanh_cell(const Tensor& input, const Tensor& hx, const Tensor& w_ih, const Tensor& w_hh,
                     const std::optional<Tensor>& b_ih = {},
                     const std::optional<Tensor>& b_hh = {});
Tensor rnn_relu_cell(const Tensor& input, const Tensor& hx, const Tensor& w_ih, const Tensor& w_hh,
                     const std::optional<Tensor>& b_ih = {},
                     const std::optional<Tensor>& b_hh = {});
Tensor gru_cell(const Tensor& input, const Tensor& hx, const Tensor& w_ih, const Tensor& w_hh,
                const std::optional<Tensor>& b_ih = {}, const std::optional<Tensor>& b_hh = {});
// `hx` and the result are the hidden state and the cell.
std::tuple<Tensor, Tensor> lstm_cell(const Tensor& input, TensorList hx, const Tensor& w_ih,
                                     const Tensor& w_hh, const std::optional<Tensor>& b_ih = {},
                                     const std::optional<Tensor>& b_hh = {});

}  // namespace tarry
