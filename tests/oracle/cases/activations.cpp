#include "tests/oracle/cases/layers.h"

namespace oracle {
namespace {

constexpr int kReals = kF32 | kF64;
constexpr const char* kRoundedSixth = "LibTorch rounds the slope to f32, and has none at NaN";

void add_ops(Suite& suite) {
  suite.given({data({2, 4}, -4, 4)});
  CASE(torch::relu6(a * 3));
  CASE(torch::leaky_relu(a, 0.2));
  CASE(torch::rrelu(a, 0.1, 0.5));
  CASE(torch::rrelu(a, 0.1, 0.5, true)).random();
  CASE(torch::elu(a, 0.5, 2, 1.5));
  CASE(torch::selu(a));
  CASE(torch::celu(a, 2));
  CASE(torch::mish(a));
  CASE(torch::hardtanh(a));
  CASE(torch::hardtanh(a, -2.5, 1.5));
  CASE(torch::hardsigmoid(a)).gradient_differs(kF64 | kNan, kRoundedSixth);
  CASE(torch::hardswish(a)).gradient_differs(kNan, "the slope at NaN is NaN, and not one");
  CASE(torch::threshold(a, 1, -7));
  CASE(torch::glu(a));
  CASE(torch::glu(a, 0));
  CASE(torch::log_sigmoid(a));
  CASE(torch::softplus(a));
  CASE(torch::softplus(a, 2, 2));
  CASE(torch::hardshrink(a, 1));
  CASE(torch::softshrink(a, 1));

  // At the kinks, and where a careless formula overflows.
  STEPS(return std::tuple(torch::hardsigmoid(a * 3), torch::hardswish(a * 3));).only(kEdges);
  STEPS(a = a * 500; return std::tuple(torch::elu(a), torch::mish(a), torch::softplus(a),
                                       torch::log_sigmoid(a));)
      .only(kReals)
      .gradient_differs(kF64, "the second derivative of mish does not overflow");

  CASE(torch::rrelu(a, 0.5, 0.1)).only(kF32);
  CASE(torch::celu(a, 0)).only(kF32);
  CASE(torch::softshrink(a, -1)).only(kF32);
  CASE(torch::glu(a.narrow(1, 0, 3))).only(kF32);
  CASE(torch::hardtanh(a, 1, -1)).only(kF32);

  suite.given({data({2, 3, 2}), data({3})});
  CASE(torch::prelu(a, b));
  CASE(torch::prelu(a.flatten(), b[0])).only(kReals);
  CASE(torch::prelu(a.transpose(1, 2), b)).only(kF32);
}

void add_in_place(Suite& suite) {
  constexpr int kWritten = kReals | kStrided | kExpanded;
  suite.given({data({2, 4}, -4, 4)});
  CASE(torch::relu6_(a)).only(kWritten);
  CASE(torch::leaky_relu_(a, 0.2)).only(kWritten);
  CASE(torch::rrelu_(a)).only(kWritten);
  CASE(torch::elu_(a, 0.5)).only(kWritten);
  CASE(torch::selu_(a)).only(kWritten);
  CASE(torch::celu_(a, 2)).only(kWritten);
  CASE(torch::gelu_(a, "tanh")).only(kWritten);
  CASE(torch::mish_(a)).only(kWritten);
  CASE(torch::hardtanh_(a, -2, 1)).only(kWritten);
  CASE(torch::hardsigmoid_(a)).only(kWritten).gradient_differs(kF64, kRoundedSixth);
  CASE(torch::hardswish_(a)).only(kWritten);
  CASE(torch::threshold_(a, 1, -7))
      .only(kWritten)
      .differs(kExpanded, "no op writes to overlapping elements");
}

void add_functions(Suite& suite) {
  suite.given({data({2, 4}, -4, 4)});
  CASE(F::tanhshrink(a));
  CASE(F::softsign(a));
  CASE(F::softmin(a, 0));
  CASE(F::gumbel_softmax(a)).random().only(kReals | kBf16);
  // The noise cannot outweigh differences this large.
  CASE(F::gumbel_softmax(a.detach() * 1e4, F::GumbelSoftmaxFuncOptions().hard(true).dim(0)))
      .only(kF32);
  CASE(std::vector{F::logsigmoid(a), F::silu(a), F::mish(a), F::prelu(a, a[0]), F::relu(a),
                   F::relu6(a * 3), F::leaky_relu(a), F::rrelu(a), F::elu(a), F::selu(a),
                   F::celu(a), F::gelu(a), F::glu(a), F::hardtanh(a), F::hardshrink(a),
                   F::softshrink(a), F::softplus(a), F::threshold(a, {1, 2})})
      .only(kF32);
  CASE(F::softmax(a, F::SoftmaxFuncOptions(1).dtype(torch::kFloat64))).only(kF32 | kI64);
  CASE(F::log_softmax(a, F::LogSoftmaxFuncOptions(0).dtype(torch::kFloat64))).only(kF32 | kI64);
  CASE(F::rrelu(a, F::RReLUFuncOptions().lower(0.5).upper(0.5).training(true).inplace(true)))
      .only(kF32);
}

void add_modules(Suite& suite) {
  suite.given({data({2, 4}, -4, 4)});
  CASE(std::vector{nn::Sigmoid()(a), nn::LogSigmoid()(a), nn::Tanh()(a), nn::Tanhshrink()(a),
                   nn::Softsign()(a), nn::SiLU()(a), nn::Mish()(a), nn::ReLU()(a),
                   nn::ReLU6()(a * 3), nn::SELU()(a), nn::PReLU()(a), nn::GLU(0)(a),
                   nn::Hardshrink(2)(a), nn::Softshrink(2)(a), nn::Threshold(1, 2)(a),
                   nn::Softmax(0)(a), nn::Softmin(1)(a), nn::LogSoftmax(1)(a),
                   nn::Softmax2d()(a.view({2, 2, 2}))})
      .only(kF32);
  CASE(nn::ReLU(true)(a)).only(kF32);
  CASE(nn::LeakyReLU(nn::LeakyReLUOptions().negative_slope(0.2).inplace(true))(a)).only(kF32);
  CASE(nn::ELU(nn::ELUOptions().alpha(2).inplace(true))(a)).only(kF32);
  CASE(nn::CELU(nn::CELUOptions().alpha(2))(a)).only(kF32);
  CASE(nn::GELU(nn::GELUOptions().approximate("tanh"))(a)).only(kF32);
  CASE(nn::Hardtanh(nn::HardtanhOptions().min_val(-2).max_val(3))(a)).only(kF32);
  CASE(nn::Hardtanh(nn::HardtanhOptions().min_val(1))(a)).only(kF32);
  CASE(nn::Softplus(nn::SoftplusOptions().beta(2).threshold(3))(a)).only(kF32);
  CASE(nn::PReLU(nn::PReLUOptions().num_parameters(4).init(0.5))(a)).only(kF32);
  CASE(nn::Softmax2d()(a)).only(kF32);
  STEPS(nn::RReLU rrelu(nn::RReLUOptions().lower(0).upper(0.8)); rrelu->eval(); return rrelu(a);)
      .only(kF32);

  suite.given({});
  CASE(outlines(nn::Sigmoid(), nn::ReLU(), nn::ReLU6(true), nn::LeakyReLU(), nn::RReLU(), nn::ELU(),
                nn::SELU(true), nn::CELU(), nn::GELU(), nn::GLU(), nn::Hardtanh(), nn::Hardshrink(),
                nn::Softshrink(), nn::Softplus(), nn::Threshold(1, 2), nn::Softmin(1),
                nn::PReLU()));
}

}  // namespace

SUITE(activations) {
  add_ops(suite);
  add_in_place(suite);
  add_functions(suite);
  add_modules(suite);
}

}  // namespace oracle
