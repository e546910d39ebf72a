#include <tarry/nn/rnn.h>

#include <tarry/layers.h>
#include <tarry/nn/init.h>
#include <tarry/products.h>
#include <tarry/shape.h>

#include <cmath>

#include "core/nn/define_layer.h"
#include "core/ops/cells.h"
#include "core/ops/compose.h"
#include "core/ops/dropout.h"

namespace tarry::nn {
namespace {

using core::CellState;
using core::describe;
using core::Recurrence;
using detail::TensorPair;
using utils::rnn::PackedSequence;

// An LSTM's options have every field that any other recurrent module needs.
template <typename Options>
LSTMOptions sizes_of(const Options& options) {
  LSTMOptions sizes(options.input_size(), options.hidden_size());
  sizes.bias(options.bias());
  if constexpr (requires { options.num_layers(); }) {
    sizes.num_layers(options.num_layers()).batch_first(options.batch_first());
    sizes.dropout(options.dropout()).bidirectional(options.bidirectional());
  }
  return sizes;
}

const Recurrence& recurrence_for(const RNNOptions::nonlinearity_t& nonlinearity) {
  return std::holds_alternative<enumtype::kTanh>(nonlinearity) ? core::kTanhRecurrence
                                                               : core::kReluRecurrence;
}

int64_t directions(const LSTMOptions& sizes) { return sizes.bidirectional() ? 2 : 1; }

int64_t output_width(const LSTMOptions& sizes) {
  return sizes.proj_size() > 0 ? sizes.proj_size() : sizes.hidden_size();
}

// What the names of the parameters for one layer and direction end in.
std::string suffix(int64_t layer, int64_t direction) {
  return "_l" + std::to_string(layer) + (direction == 1 ? "_reverse" : "");
}

// One layer in one direction.
class Sweep {
 public:
  Sweep(const Recurrence& recurrence, const OrderedDict<std::string, Tensor>& parameters,
        int64_t layer, int64_t direction)
      : recurrence_(recurrence), is_reversed_(direction == 1) {
    const auto named = [&](const char* name) {
      const Tensor* parameter = parameters.find(name + suffix(layer, direction));
      return parameter != nullptr ? *parameter : Tensor();
    };
    weight_ih_ = named("weight_ih");
    weight_hh_ = named("weight_hh");
    weight_hr_ = named("weight_hr");
    bias_ih_ = named("bias_ih");
    bias_hh_ = named("bias_hh");
  }

  // `rows` holds steps[0] inputs, then steps[1] and so on, and the result their outputs.
  Tensor run(const Tensor& rows, IntArrayRef steps, CellState& state) const {
    std::vector<Tensor> pieces = linear(rows, weight_ih_, bias_ih_).split_with_sizes(steps);
    for (size_t i = 0; i < pieces.size(); ++i) {
      Tensor& piece = pieces[is_reversed_ ? pieces.size() - 1 - i : i];
      piece = step(piece, state);
    }
    return cat(pieces);
  }

 private:
  // The sequences that are too short to have this step keep their state.
  Tensor step(const Tensor& from_input, CellState& state) const {
    const int64_t active = from_input.size(0);
    const bool are_all_active = active == state[0].size(0);
    CellState next = state;
    if (!are_all_active) {
      for (Tensor& part : next) part = part.narrow(0, 0, active);
    }
    next = recurrence_.step(from_input, linear(next[0], weight_hh_, bias_hh_), next);
    if (weight_hr_.defined()) next[0] = linear(next[0], weight_hr_);
    for (size_t i = 0; i < state.size(); ++i) {
      state[i] = are_all_active ? next[i] : cat({next[i], state[i].slice(0, active)});
    }
    return next[0];
  }

  const Recurrence& recurrence_;
  bool is_reversed_;
  Tensor weight_ih_, weight_hh_, weight_hr_;
  Tensor bias_ih_, bias_hh_;
};

void reorder_batch(std::vector<Tensor>& state, const Tensor& order) {
  if (!order.defined()) return;
  for (Tensor& part : state) part = part.index_select(1, order);
}

}  // namespace

namespace detail {

Recurrent::Recurrent(const char* kind, const Recurrence& recurrence, const LSTMOptions& sizes)
    : BuiltInLayer(kind), options_base(sizes), recurrence_(&recurrence) {}

void Recurrent::reset_parameters() {
  LAYER_CALL();
  const double bound = 1 / std::sqrt(std::max<int64_t>(options_base.hidden_size(), 1));
  for (const Tensor& parameter : parameters()) init::uniform_(parameter, -bound, bound);
}

std::vector<Tensor> Recurrent::listed(const Tensor& hidden) {
  return hidden.defined() ? std::vector{hidden} : std::vector<Tensor>();
}

std::vector<Tensor> Recurrent::listed(const std::optional<TensorPair>& state) {
  return state ? std::vector{std::get<0>(*state), std::get<1>(*state)} : std::vector<Tensor>();
}

std::vector<DefaultArgument> Recurrent::forward_defaults() const {
  if (recurrence_->states == 1) return undefined_tensors(1, 1);
  return {{1, AnyValue(std::optional<TensorPair>())}};
}

// ---- Layers

void RecurrentLayers::reset() {
  LAYER_CALL();
  const LSTMOptions& sizes = options_base;
  core::check_dropout_probability(sizes.dropout());
  if (sizes.num_layers() < 1 || sizes.proj_size() < 0 || sizes.proj_size() >= sizes.hidden_size()) {
    fail(kind(), "num_layers {} must be positive, and hidden_size {} above proj_size {} >= 0",
         sizes.num_layers(), sizes.hidden_size(), sizes.proj_size());
  }
  const int64_t gates = recurrence_->gates * sizes.hidden_size();
  const int64_t width = output_width(sizes);
  for (int64_t layer = 0; layer < sizes.num_layers(); ++layer) {
    for (int64_t direction = 0; direction < directions(sizes); ++direction) {
      const std::string end = suffix(layer, direction);
      const int64_t inputs = layer == 0 ? sizes.input_size() : directions(sizes) * width;
      add_parameter("weight_ih" + end, {gates, inputs});
      add_parameter("weight_hh" + end, {gates, width});
      if (sizes.bias()) {
        add_parameter("bias_ih" + end, {gates});
        add_parameter("bias_hh" + end, {gates});
      }
      if (sizes.proj_size() > 0) add_parameter("weight_hr" + end, {width, sizes.hidden_size()});
    }
  }
  reset_parameters();
}

std::string RecurrentLayers::settings() const {
  const LSTMOptions& options = options_base;
  return with_commas({FIELD(input_size), FIELD(hidden_size), FIELD(num_layers), FIELD(bias),
                      FIELD(batch_first), FIELD(dropout), FIELD(bidirectional),
                      FIELD_IF(options.proj_size() > 0, proj_size)});
}

void RecurrentLayers::check_or_start(std::vector<Tensor>& state, const Tensor& rows,
                                     int64_t batch) const {
  for (size_t i = 0; i < recurrence_->states; ++i) {
    const std::array sizes = {options_base.num_layers() * directions(options_base), batch,
                              i == 0 ? output_width(options_base) : options_base.hidden_size()};
    if (i == state.size()) state.push_back(rows.new_zeros(sizes));
    if (state[i].sizes() == IntArrayRef(sizes)) continue;
    fail(kind(), "the state must be {}, but is {}", ir::to_string(IntArrayRef(sizes)),
         describe(state[i]));
  }
}

Tensor RecurrentLayers::run_layers(Tensor rows, IntArrayRef steps,
                                   std::vector<Tensor>& state) const {
  const int64_t sweeps = directions(options_base);
  std::vector<std::vector<Tensor>> last(state.size());
  for (int64_t layer = 0; layer < options_base.num_layers(); ++layer) {
    if (layer > 0) rows = dropout(rows, options_base.dropout(), is_training());
    std::vector<Tensor> outputs;
    for (int64_t direction = 0; direction < sweeps; ++direction) {
      CellState own = state;
      for (Tensor& part : own) part = part[layer * sweeps + direction];
      outputs.push_back(Sweep(*recurrence_, parameters_, layer, direction).run(rows, steps, own));
      for (size_t i = 0; i < own.size(); ++i) last[i].push_back(own[i]);
    }
    rows = sweeps == 1 ? outputs[0] : cat(outputs, 1);
  }
  for (size_t i = 0; i < state.size(); ++i) state[i] = stack(last[i]);
  return rows;
}

Tensor RecurrentLayers::run(const Tensor& input, std::vector<Tensor>& state) const {
  const bool batch_first = options_base.batch_first();
  if (input.dim() != 3 || input.size(2) != options_base.input_size() ||
      input.size(batch_first ? 1 : 0) == 0) {
    fail(kind(), "the input must be [{}, {}] with T > 0, but is {}", batch_first ? "N, T" : "T, N",
         options_base.input_size(), describe(input));
  }
  const Tensor by_step = batch_first ? input.transpose(0, 1) : input;
  const int64_t length = by_step.size(0);
  const int64_t batch = by_step.size(1);
  check_or_start(state, input, batch);
  const Tensor output =
      run_layers(by_step.flatten(0, 1), std::vector<int64_t>(length, batch), state)
          .unflatten(0, {length, batch});
  return batch_first ? output.transpose(0, 1) : output;
}

PackedSequence RecurrentLayers::run(const PackedSequence& input, std::vector<Tensor>& state) const {
  const Tensor& rows = input.data();
  if (rows.dim() != 2 || rows.size(1) != options_base.input_size()) {
    fail(kind(), "the packed data must be [rows, {}], but is {}", options_base.input_size(),
         describe(rows));
  }
  check_or_start(state, rows, input.steps().front());
  reorder_batch(state, input.sorted_indices());
  PackedSequence output = input.with_data(run_layers(rows, input.steps(), state));
  reorder_batch(state, input.unsorted_indices());
  return output;
}

// ---- Cells

void RecurrentCell::reset() {
  LAYER_CALL();
  const int64_t gates = recurrence_->gates * options_base.hidden_size();
  weight_ih = add_parameter("weight_ih", {gates, options_base.input_size()});
  weight_hh = add_parameter("weight_hh", {gates, options_base.hidden_size()});
  bias_ih = add_parameter("bias_ih", {gates}, options_base.bias());
  bias_hh = add_parameter("bias_hh", {gates}, options_base.bias());
  reset_parameters();
}

std::string RecurrentCell::settings() const {
  const LSTMOptions& options = options_base;
  return with_commas({shown(options.input_size()), shown(options.hidden_size()),
                      FIELD_IF(!options.bias(), bias),
                      recurrence_ == &core::kReluRecurrence ? "nonlinearity=kReLU" : ""});
}

std::vector<Tensor> RecurrentCell::run(const Tensor& input, std::vector<Tensor> state) const {
  if (input.dim() == 1) {
    for (Tensor& part : state) part = part.unsqueeze(0);
    state = run(input.unsqueeze(0), std::move(state));
    for (Tensor& part : state) part = part.squeeze(0);
    return state;
  }
  if (state.empty()) {
    state.assign(recurrence_->states, input.new_zeros({input.size(0), options_base.hidden_size()}));
  }
  return core::run_cell(*recurrence_, input, state, weight_ih, weight_hh, bias_ih, bias_hh);
}

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define CONSTRUCTORS(Name, recurrence, sizes)                     \
  Name##Impl::Name##Impl(int64_t input_size, int64_t hidden_size) \
      : Name##Impl(Name##Options(input_size, hidden_size)) {}     \
  Name##Impl::Name##Impl(const Name##Options& given)              \
      : Cloneable(#Name, recurrence, sizes), options(given) {     \
    Name##Impl::reset();                                          \
  }

// The last argument makes a State from the list `state`.
#define OVER_SEQUENCE(Name, function, Sequence, Given, State, ...)                           \
  std::tuple<Sequence, State> Name##Impl::function(const Sequence& input, const Given& hx) { \
    LAYER_CALL();                                                                            \
    std::vector<Tensor> state = listed(hx);                                                  \
    Sequence output = run(input, state);                                                     \
    return {std::move(output), __VA_ARGS__};                                                 \
  }
#define FORWARDS(Name, ...)                         \
  OVER_SEQUENCE(Name, forward, Tensor, __VA_ARGS__) \
  OVER_SEQUENCE(Name, forward_with_packed_input, PackedSequence, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

CONSTRUCTORS(RNN, recurrence_for(given.nonlinearity()), sizes_of(given))
CONSTRUCTORS(GRU, core::kGruRecurrence, sizes_of(given))
CONSTRUCTORS(LSTM, core::kLstmRecurrence, given)
CONSTRUCTORS(RNNCell, recurrence_for(given.nonlinearity()), sizes_of(given))
CONSTRUCTORS(GRUCell, core::kGruRecurrence, sizes_of(given))
CONSTRUCTORS(LSTMCell, core::kLstmRecurrence, sizes_of(given))

FORWARDS(RNN, Tensor, Tensor, state[0])
FORWARDS(GRU, Tensor, Tensor, state[0])
FORWARDS(LSTM, std::optional<TensorPair>, TensorPair, TensorPair(state[0], state[1]))

FORWARD(RNNCell, (const Tensor& input, const Tensor& hx), run(input, listed(hx))[0])
FORWARD(GRUCell, (const Tensor& input, const Tensor& hx), run(input, listed(hx))[0])

TensorPair LSTMCellImpl::forward(const Tensor& input, const std::optional<TensorPair>& hx) {
  LAYER_CALL();
  const std::vector<Tensor> state = run(input, listed(hx));
  return {state[0], state[1]};
}

}  // namespace tarry::nn
