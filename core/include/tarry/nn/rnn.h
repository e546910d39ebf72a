// Recurrent layers over sequences [length, batch, width], and their single steps. A layer's state
// is [layers * directions, batch, width], and starts as zeros unless it is given.
//
//   nn::LSTM lstm(nn::LSTMOptions(/*input_size=*/32, /*hidden_size=*/64).num_layers(2));
//   auto [outputs, state] = lstm(inputs);
//   auto [hidden, cell] = state;
#pragma once

#include <tarry/nn/layer.h>
#include <tarry/nn/sequences.h>

namespace tarry::core {
struct Recurrence;
}

namespace tarry::nn {

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a class name.
#define TARRY_CELL_ARGS(Options)                              \
  Options(int64_t input_size, int64_t hidden_size)            \
      : input_size_(input_size), hidden_size_(hidden_size) {} \
  TARRY_ARG(int64_t, input_size);                             \
  TARRY_ARG(int64_t, hidden_size);                            \
  TARRY_ARG(bool, bias) = true

// dropout: of the output of each layer but the last.
#define TARRY_RNN_ARGS(Options)         \
  TARRY_CELL_ARGS(Options);             \
  TARRY_ARG(int64_t, num_layers) = 1;   \
  TARRY_ARG(bool, batch_first) = false; \
  TARRY_ARG(double, dropout) = 0;       \
  TARRY_ARG(bool, bidirectional) = false
// NOLINTEND(bugprone-macro-parentheses)

struct RNNOptions {
  using nonlinearity_t = std::variant<enumtype::kTanh, enumtype::kReLU>;

  TARRY_RNN_ARGS(RNNOptions);
  TARRY_ARG(nonlinearity_t, nonlinearity) = kTanh;
};

struct GRUOptions {
  TARRY_RNN_ARGS(GRUOptions);
};

struct LSTMOptions {
  TARRY_RNN_ARGS(LSTMOptions);
  // If positive, the hidden state is projected down to this width.
  TARRY_ARG(int64_t, proj_size) = 0;
};

struct RNNCellOptions {
  using nonlinearity_t = RNNOptions::nonlinearity_t;

  TARRY_CELL_ARGS(RNNCellOptions);
  TARRY_ARG(nonlinearity_t, nonlinearity) = kTanh;
};

struct GRUCellOptions {
  TARRY_CELL_ARGS(GRUCellOptions);
};
using LSTMCellOptions = GRUCellOptions;

#undef TARRY_CELL_ARGS
#undef TARRY_RNN_ARGS

namespace detail {

using TensorPair = std::tuple<Tensor, Tensor>;

// What the layers and the cells have in common.
class Recurrent : public BuiltInLayer {
 public:
  // Uniform within the inverse root of hidden_size.
  void reset_parameters();

  // Those that it was made with.
  LSTMOptions options_base;

 protected:
  Recurrent(const char* kind, const core::Recurrence& recurrence, const LSTMOptions& sizes);

  // The state as a list, which is empty if it was left out.
  static std::vector<Tensor> listed(const Tensor& hidden);
  static std::vector<Tensor> listed(const std::optional<TensorPair>& state);

  const core::Recurrence* recurrence_;

 private:
  std::vector<DefaultArgument> forward_defaults() const override;
};

class RecurrentLayers : public Recurrent {
 public:
  using PackedSequence = utils::rnn::PackedSequence;

  void reset() override;
  std::vector<Tensor> all_weights() const { return parameters(); }
  // The layout of the parameters does not matter here.
  void flatten_parameters() {}

 protected:
  using Recurrent::Recurrent;

  // These replace `state` with the last one.
  Tensor run(const Tensor& input, std::vector<Tensor>& state) const;
  PackedSequence run(const PackedSequence& input, std::vector<Tensor>& state) const;

 private:
  std::string settings() const override;
  Tensor run_layers(Tensor rows, IntArrayRef steps, std::vector<Tensor>& state) const;
  void check_or_start(std::vector<Tensor>& state, const Tensor& rows, int64_t batch) const;
};

class RecurrentCell : public Recurrent {
 public:
  void reset() override;

  Tensor weight_ih, weight_hh;
  Tensor bias_ih, bias_hh;

 protected:
  using Recurrent::Recurrent;

  std::vector<Tensor> run(const Tensor& input, std::vector<Tensor> state) const;

 private:
  std::string settings() const override;
};

}  // namespace detail

// forward() gives the last layer's output for each step, and the last state.

class RNNImpl : public Cloneable<RNNImpl, detail::RecurrentLayers> {
 public:
  RNNImpl(int64_t input_size, int64_t hidden_size);
  explicit RNNImpl(const RNNOptions& given);

  std::tuple<Tensor, Tensor> forward(const Tensor& input, const Tensor& hx = {});
  std::tuple<PackedSequence, Tensor> forward_with_packed_input(const PackedSequence& input,
                                                               const Tensor& hx = {});

  RNNOptions options;
};
TARRY_MODULE(RNN);

class GRUImpl : public Cloneable<GRUImpl, detail::RecurrentLayers> {
 public:
  GRUImpl(int64_t input_size, int64_t hidden_size);
  explicit GRUImpl(const GRUOptions& given);

  std::tuple<Tensor, Tensor> forward(const Tensor& input, const Tensor& hx = {});
  std::tuple<PackedSequence, Tensor> forward_with_packed_input(const PackedSequence& input,
                                                               const Tensor& hx = {});

  GRUOptions options;
};
TARRY_MODULE(GRU);

class LSTMImpl : public Cloneable<LSTMImpl, detail::RecurrentLayers> {
 public:
  LSTMImpl(int64_t input_size, int64_t hidden_size);
  explicit LSTMImpl(const LSTMOptions& given);

  std::tuple<Tensor, detail::TensorPair> forward(const Tensor& input,
                                                 const std::optional<detail::TensorPair>& hx = {});
  std::tuple<PackedSequence, detail::TensorPair> forward_with_packed_input(
      const PackedSequence& input, const std::optional<detail::TensorPair>& hx = {});

  LSTMOptions options;
};
TARRY_MODULE(LSTM);

// A cell's input and state are [batch, width], or have no batch.

class RNNCellImpl : public Cloneable<RNNCellImpl, detail::RecurrentCell> {
 public:
  RNNCellImpl(int64_t input_size, int64_t hidden_size);
  explicit RNNCellImpl(const RNNCellOptions& given);

  Tensor forward(const Tensor& input, const Tensor& hx = {});

  RNNCellOptions options;
};
TARRY_MODULE(RNNCell);

class GRUCellImpl : public Cloneable<GRUCellImpl, detail::RecurrentCell> {
 public:
  GRUCellImpl(int64_t input_size, int64_t hidden_size);
  explicit GRUCellImpl(const GRUCellOptions& given);

  Tensor forward(const Tensor& input, const Tensor& hx = {});

  GRUCellOptions options;
};
TARRY_MODULE(GRUCell);

class LSTMCellImpl : public Cloneable<LSTMCellImpl, detail::RecurrentCell> {
 public:
  LSTMCellImpl(int64_t input_size, int64_t hidden_size);
  explicit LSTMCellImpl(const LSTMCellOptions& given);

  detail::TensorPair forward(const Tensor& input, const std::optional<detail::TensorPair>& hx = {});

  LSTMCellOptions options;
};
TARRY_MODULE(LSTMCell);

}  // namespace tarry::nn
