#include "tests/oracle/cases/layers.h"

namespace oracle {
namespace {

namespace rnn = nn::utils::rnn;

constexpr int kReals = kF32 | kF64;
constexpr int kBatches = kReals | kStrided | kEmpty | kNan;

void add_cells(Suite& suite) {
  suite.given({data({4, 3}), data({4, 2}), data({2, 3}), data({2, 2}), data({2})});
  CASE(torch::rnn_tanh_cell(a, b, c, d, e, e));
  CASE(torch::rnn_relu_cell(a, b, c, d)).only(kBatches);
  suite.given({data({4, 3}), data({4, 2}), data({6, 3}), data({6, 2}), data({6})});
  CASE(torch::gru_cell(a, b, c, d, e, -e * 2)).only(kBatches | kBroadcast);
  suite.given({data({4, 3}), data({4, 2}), data({8, 3}), data({8, 2}), data({4, 2})});
  CASE(torch::lstm_cell(a, {b, e}, c, d, c.select(1, 0))).only(kBatches | kBroadcast);
  CASE(torch::lstm_cell(a, {b}, c, d)).only(kF32);

  suite.given({data({4, 3}), data({4, 2}), data({4, 2}), data({5}, -1, 1)});
  CASE(scaled(nn::RNNCell(3, 2), d)(a)).only(kBatches);
  CASE(
      scaled(nn::RNNCell(nn::RNNCellOptions(3, 2).bias(false).nonlinearity(torch::kReLU)), d)(a, b))
      .only(kF32);
  CASE(scaled(nn::GRUCell(3, 2), d)(a, b)).only(kReals);
  CASE(scaled(nn::GRUCell(3, 2), d)(a[0], b[0])).only(kF32);
  CASE(scaled(nn::LSTMCell(3, 2), d)(a, std::tuple(b, c))).only(kReals);
  CASE(scaled(nn::LSTMCell(3, 2), d)(a[0], std::tuple(b[0], c[0]))).only(kF32);
  CASE(scaled(nn::LSTMCell(2, 2), d)(a)).only(kF32);
}

void add_layers(Suite& suite) {
  suite.given({data({3, 2, 2}), data({4, 2, 3}), data({4, 2, 3}), data({7}, -1, 1)});
  CASE(scaled(nn::RNN(2, 3), d)(a)).only(kBatches);
  CASE(scaled(nn::RNN(nn::RNNOptions(2, 3).nonlinearity(torch::kReLU).num_layers(4).bias(false)),
              d)(a, b))
      .only(kF32);
  CASE(scaled(nn::GRU(nn::GRUOptions(2, 3).num_layers(2).bidirectional(true)), d)(a, b))
      .only(kReals);
  CASE(scaled(nn::GRU(nn::GRUOptions(2, 3).batch_first(true)), d)(a)).only(kBatches);
  CASE(scaled(nn::GRU(nn::GRUOptions(2, 3).num_layers(2).dropout(1)), d)(a)).only(kF32);
  CASE(scaled(nn::LSTM(2, 3), d)(a)).only(kReals | kStrided);
  CASE(scaled(nn::LSTM(nn::LSTMOptions(2, 3).num_layers(2).bidirectional(true).proj_size(2)), d)(
           a, std::tuple(b.narrow(2, 0, 2), c)))
      .only(kReals);
  CASE(scaled(nn::GRU(2, 3), d)(a, b)).only(kF32);
  CASE(scaled(nn::GRU(3, 3), d)(a)).only(kF32);
  CASE(scaled(nn::GRU(2, 3), d)(a[0])).only(kF32);
  CASE(nn::LSTM(nn::LSTMOptions(2, 3).proj_size(3))(a)).only(kF32);
}

std::vector<Tensor> parts_of(const rnn::PackedSequence& packed) {
  return {packed.data(), packed.batch_sizes(), packed.sorted_indices(), packed.unsorted_indices()};
}

Tensor lengths(const std::vector<int64_t>& values) { return torch::tensor(values, torch::kCPU); }

template <typename Holder, typename... State>
Results over_packed(Holder layer, const Tensor& padded, const State&... state) {
  const auto [output, last] = layer->forward_with_packed_input(
      rnn::pack_padded_sequence(padded, lengths({1, 3, 2}), false, false), state...);
  return std::tuple(output.data(), last);
}

void add_sequences(Suite& suite) {
  suite.given({data({2, 2}), data({3, 2}), data({1, 2})});
  CASE(rnn::pad_sequence({a, b, c}));
  CASE(rnn::pad_sequence({a, b, c}, true, 7, "left")).only(kF32);
  CASE(rnn::pad_sequence({a, b}, true, 7, "both")).only(kF32);
  CASE(parts_of(rnn::pack_sequence({b, a, c}))).reads().only(kF32);
  CASE(parts_of(rnn::pack_sequence({a, c, b}, false).to(torch::kFloat64))).reads().only(kF32);
  CASE(parts_of(rnn::pack_sequence({a, c, b}))).reads().only(kF32);
  CASE(rnn::pad_packed_sequence(rnn::pack_sequence({a, c, b}, false), true, 7, 4))
      .reads()
      .only(kReals);
  CASE(rnn::pad_packed_sequence(rnn::PackedSequence(b, lengths({2, 1})))).reads().only(kF32);
  CASE(rnn::pad_packed_sequence(rnn::pack_sequence({b, a}), true, 0, 2)).reads().only(kF32);

  suite.given({data({3, 3, 2}), data({2, 3, 2}), data({2, 3, 2}), data({7}, -1, 1)});
  CASE(parts_of(rnn::pack_padded_sequence(a, lengths({3, 1, 1}), true))).reads().only(kF32);
  CASE(parts_of(rnn::pack_padded_sequence(a, lengths({3, 1, 0})))).reads().only(kF32);
  CASE(over_packed(scaled(nn::RNN(2, 2), d), a)).reads().only(kF32);
  CASE(over_packed(scaled(nn::GRU(nn::GRUOptions(2, 2).num_layers(2)), d), a, b))
      .reads()
      .only(kF32);
  CASE(over_packed(scaled(nn::LSTM(nn::LSTMOptions(2, 2).bidirectional(true)), d), a,
                   std::tuple(b, c)))
      .reads()
      .only(kReals);
}

}  // namespace

SUITE(recurrent) {
  add_cells(suite);
  add_layers(suite);
  add_sequences(suite);

  suite.given({});
  CASE(outlines(nn::RNN(2, 3), nn::GRU(nn::GRUOptions(2, 3).bias(false).batch_first(true)),
                nn::LSTM(nn::LSTMOptions(2, 3).num_layers(2).bidirectional(true).proj_size(1)),
                nn::RNNCell(nn::RNNCellOptions(2, 3).nonlinearity(torch::kReLU).bias(false)),
                nn::GRUCell(2, 3), nn::LSTMCell(2, 3)));
  STEPS(nn::LSTM lstm(2, 3); lstm->flatten_parameters(); return lstm->all_weights();).random();
}

}  // namespace oracle
