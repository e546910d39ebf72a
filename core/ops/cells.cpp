#include "core/ops/cells.h"

#include <tarry/pointwise.h>
#include <tarry/products.h>
#include <tarry/recurrent.h>

#include "core/ops/compose.h"

namespace tarry::core {
namespace {

CellState tanh_step(const Tensor& from_input, const Tensor& from_hidden, TensorList /*state*/) {
  return {(from_input + from_hidden).tanh()};
}

CellState relu_step(const Tensor& from_input, const Tensor& from_hidden, TensorList /*state*/) {
  return {(from_input + from_hidden).relu()};
}

CellState gru_step(const Tensor& from_input, const Tensor& from_hidden, TensorList state) {
  const std::vector<Tensor> x = from_input.chunk(3, 1);
  const std::vector<Tensor> h = from_hidden.chunk(3, 1);
  const Tensor reset = (x[0] + h[0]).sigmoid();
  const Tensor update = (x[1] + h[1]).sigmoid();
  const Tensor candidate = (x[2] + reset * h[2]).tanh();
  return {candidate + update * (state[0] - candidate)};
}

CellState lstm_step(const Tensor& from_input, const Tensor& from_hidden, TensorList state) {
  const std::vector<Tensor> gates = (from_input + from_hidden).chunk(4, 1);
  const Tensor cell = gates[1].sigmoid() * state[1] + gates[0].sigmoid() * gates[2].tanh();
  return {gates[3].sigmoid() * cell.tanh(), cell};
}

}  // namespace

constexpr Recurrence kTanhRecurrence = {1, 1, tanh_step};
constexpr Recurrence kReluRecurrence = {1, 1, relu_step};
constexpr Recurrence kGruRecurrence = {3, 1, gru_step};
constexpr Recurrence kLstmRecurrence = {4, 2, lstm_step};

CellState run_cell(const Recurrence& recurrence, const Tensor& input, TensorList state,
                   const Tensor& w_ih, const Tensor& w_hh, const std::optional<Tensor>& b_ih,
                   const std::optional<Tensor>& b_hh) {
  if (state.size() != recurrence.states) {
    fail(call_name(), "the state is {} tensors, but must be {}", state.size(), recurrence.states);
  }
  for (const Tensor& part : state) {
    if (input.dim() == 2 && w_ih.dim() == 2 && w_hh.dim() == 2 &&
        part.sizes() == IntArrayRef{input.size(0), w_hh.size(1)} &&
        w_ih.size(0) == recurrence.gates * w_hh.size(1) && w_hh.size(0) == w_ih.size(0)) {
      continue;
    }
    fail(call_name(),
         "got the input {0}, the state {1} and the weights {2} and {3}, but need [N, I], [N, H], "
         "[{4} H, I] and [{4} H, H]",
         describe(input), describe(part), describe(w_ih), describe(w_hh), recurrence.gates);
  }
  return recurrence.step(linear(input, w_ih, b_ih), linear(state[0], w_hh, b_hh), state);
}

}  // namespace tarry::core

namespace tarry {

using namespace core;

Tensor rnn_tanh_cell(const Tensor& input, const Tensor& hx, const Tensor& w_ih, const Tensor& w_hh,
                     const std::optional<Tensor>& b_ih, const std::optional<Tensor>& b_hh) {
  TARRY_CALL("rnn_tanh_cell");
  return run_cell(kTanhRecurrence, input, hx, w_ih, w_hh, b_ih, b_hh)[0];
}

Tensor rnn_relu_cell(const Tensor& input, const Tensor& hx, const Tensor& w_ih, const Tensor& w_hh,
                     const std::optional<Tensor>& b_ih, const std::optional<Tensor>& b_hh) {
  TARRY_CALL("rnn_relu_cell");
  return run_cell(kReluRecurrence, input, hx, w_ih, w_hh, b_ih, b_hh)[0];
}

Tensor gru_cell(const Tensor& input, const Tensor& hx, const Tensor& w_ih, const Tensor& w_hh,
                const std::optional<Tensor>& b_ih, const std::optional<Tensor>& b_hh) {
  TARRY_CALL("gru_cell");
  return run_cell(kGruRecurrence, input, hx, w_ih, w_hh, b_ih, b_hh)[0];
}

std::tuple<Tensor, Tensor> lstm_cell(const Tensor& input, TensorList hx, const Tensor& w_ih,
                                     const Tensor& w_hh, const std::optional<Tensor>& b_ih,
                                     const std::optional<Tensor>& b_hh) {
  TARRY_CALL("lstm_cell");
  const CellState state = run_cell(kLstmRecurrence, input, hx, w_ih, w_hh, b_ih, b_hh);
  return {state[0], state[1]};
}

}  // namespace tarry
