// The calls of tarry::nn that no case of tests/oracle makes.
#include "tests/sync/points/quiet.h"

namespace tarry {
namespace {

TEST(Quiet, ModulesStartAfresh) {
  expect_quiet([] {
    nn::EmbeddingBag(2, 2)->reset_parameters();
    nn::MultiheadAttention(2, 1)->_reset_parameters();
    nn::LSTM(2, 2)->reset_parameters();
    nn::TransformerEncoder(nn::TransformerEncoderLayer(2, 1), 1)->reset_parameters();
    nn::Transformer(nn::TransformerOptions(2, 1, 1, 1))->reset_parameters();
    nn::ParameterList(ones({2}))->clone();
    nn::ParameterDict()->clone();
    nn::Identity()->add_parameter("unused", {2});
  });
}

}  // namespace
}  // namespace tarry
