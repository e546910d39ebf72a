// The steps of the recurrent layers. They take both projections ready-made, so that a whole
// sequence's inputs can be projected in one product.
#pragma once

#include <tarry/tensor.h>

namespace tarry::core {

// The hidden state, and for an LSTM also the cell. Each is [N, width].
using CellState = std::vector<Tensor>;

struct Recurrence {
  int64_t gates;
  size_t states;
  CellState (*step)(const Tensor& from_input, const Tensor& from_hidden, TensorList state);
};

extern const Recurrence kTanhRecurrence, kReluRecurrence, kGruRecurrence, kLstmRecurrence;

// One step, projections included.
CellState run_cell(const Recurrence& recurrence, const Tensor& input, TensorList state,
                   const Tensor& w_ih, const Tensor& w_hh, const std::optional<Tensor>& b_ih,
                   const std::optional<Tensor>& b_hh);

}  // namespace tarry::core
