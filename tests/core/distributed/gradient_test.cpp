// The gradients of collectives, against finite differences of the sum of all ranks' losses.
#include "tests/support/tensors.h"

namespace tarry {
namespace {

constexpr int kRanks = 3;
using Function = std::function<Tensor(const Tensor&)>;

// Different on every rank and in every element, with no ties between ranks.
Tensor wave(int64_t count, double phase) {
  return sin(arange(count, kFloat64) * 1.7 + phase + 2.3 * test::rank());
}

Tensor loss_of(const Function& function, const Tensor& x) {
  const Tensor y = function(x).flatten();
  return (y * y * wave(y.numel(), 1)).sum();
}

void expect_gradient(const Function& function, const Tensor& point) {
  const Tensor x = point.clone().requires_grad_();
  loss_of(function, x).backward();
  const Values gradient = values(x.grad());

  constexpr double kStep = 1e-6;
  for (int rank = 0; rank < kRanks; ++rank) {
    for (int64_t i = 0; i < x.numel(); ++i) {
      const auto total_loss = [&](double step) {
        const Tensor moved = point.clone();
        if (rank == test::rank()) moved.view({-1})[i].add_(step);
        return dist::all_reduce(loss_of(function, moved).detach()).item<double>();
      };
      const double slope = (total_loss(kStep) - total_loss(-kStep)) / (2 * kStep);
      if (rank != test::rank()) continue;
      EXPECT_NEAR(gradient[i], slope, 1e-6) << "element " << i;
    }
  }
}

void expect_gradient(const Function& function) {
  expect_gradient(function, wave(6, 0).view({3, 2}));
}

RANKS_TEST(Gradients, OfReductions, kRanks) {
  const int rank = join();
  for (const ReduceOp op :
       std::vector<ReduceOp>{ReduceOp::SUM, ReduceOp::AVG, ReduceOp::PRODUCT, ReduceOp::MIN,
                             ReduceOp::MAX, ReduceOp::premul_sum(rank + 0.5)}) {
    SCOPED_TRACE(static_cast<int>(op));
    expect_gradient([&](const Tensor& x) { return dist::all_reduce(x, op); });
    expect_gradient([&](const Tensor& x) { return dist::reduce(x, 1, op); });
    expect_gradient([&](const Tensor& x) { return dist::reduce_scatter(x, op); });
  }
  expect_gradient([](const Tensor& x) { return dist::all_reduce(x, ReduceOp::PRODUCT) + 1; },
                  wave(2, 0) * rank);
}

RANKS_TEST(Gradients, OfMoves, kRanks) {
  const int rank = join();
  expect_gradient([](const Tensor& x) { return dist::broadcast(x, 2); });
  expect_gradient([](const Tensor& x) { return dist::all_gather(x.t()); });
  expect_gradient([](const Tensor& x) { return dist::all_gather(x.sum()); });
  expect_gradient([](const Tensor& x) { return dist::gather(x, 0); });
  expect_gradient([](const Tensor& x) { return dist::scatter(x, 1); });
  expect_gradient([](const Tensor& x) { return dist::all_to_all(x); });
  expect_gradient([&](const Tensor& x) {
    return dist::all_to_all(x, {rank, rank, rank}, {0, 1, 2});
  });
}

RANKS_TEST(Gradients, FlowBackAlongAPipeline, kRanks) {
  const int rank = join();
  expect_gradient([&](const Tensor& x) {
    const Tensor y = rank == 0 ? x : dist::recv(x, rank - 1) * x;
    return rank == kRanks - 1 ? y : dist::send(y, rank + 1);
  });
}

RANKS_TEST(Gradients, CanBeDifferentiatedAgain, kRanks) {
  join();
  expect_gradient([](const Tensor& x) {
    const Tensor input = x.requires_grad() ? x : x.clone().requires_grad_();
    const Tensor loss = dist::gather(dist::broadcast(input, 1) * input, 0).pow(3).sum();
    return autograd::grad({loss}, {input}, {}, true, true)[0] * 0.1;
  });
}

RANKS_TEST(Gradients, PassThroughTheFunctionalFormOnly, 2) {
  const int rank = join();
  const Tensor w = ones({}, requires_grad());
  dist::all_reduce(w * (rank + 1)).backward();
  EXPECT_EQ(values(w.grad()), Values({2.0 * (rank + 1)}));

  w.mutable_grad().reset();
  const Tensor y = w * (rank + 1);
  dist::all_reduce_(y);
  y.backward();
  EXPECT_EQ(values(y), Values({3}));
  EXPECT_EQ(values(w.grad()), Values({rank + 1.0}));
}

}  // namespace
}  // namespace tarry
