// Case 11 of docs/agreement.md: a hand-written loop of all_reduces overlaps the backward pass.
#include <algorithm>

#include "tests/support/tensors.h"

namespace tarry {
namespace {

constexpr int kLayers = 4;
constexpr int64_t kWidth = 16;

// Two weights fill a bucket.
void on_two_ranks(const std::function<void()>& body) {
  test::expect_ranks_pass({.environment = {{"TARRY_BUCKET_KIB", "2"}}}, [&] {
    join();
    body();
  });
}

// A chain of layers whose gradients are small integers, and so exact on any device.
class Chain {
 public:
  explicit Chain(int layers = 2 * kLayers) {
    for (int i = 0; i < layers; ++i) weights.push_back(eye(kWidth).requires_grad_());
  }

  Tensor loss(bool reversed = false) const {
    Tensor x = full({1, kWidth}, test::rank() + 1.0);
    for (size_t i = 0; i < weights.size(); ++i) {
      x = x.mm(weights[reversed ? weights.size() - 1 - i : i]) + static_cast<double>(i);
    }
    return x.sum();
  }

  void reduce() const {
    for (const Tensor& weight : weights) dist::all_reduce_(weight.grad());
  }

  // The input of a layer is 1 or 2, plus the offsets of the layers before it.
  void expect_sums(bool second_is_reversed = false) const {
    const auto offset = [](double depth) { return depth * (depth - 1) / 2; };
    for (size_t i = 0; i < weights.size(); ++i) {
      const double sum = 3 + offset(i) + offset(second_is_reversed ? weights.size() - 1 - i : i);
      EXPECT_EQ(values(weights[i].grad()), Values(kWidth * kWidth, sum)) << "layer " << i;
    }
  }

  std::vector<Tensor> weights;
};

int64_t early_launches(const Capture& capture) {
  return std::ranges::count_if(capture.launches(), &CapturedLaunch::is_early);
}

// All buckets but the last start while gradients are still being computed.
void expect_overlap(const Capture& capture) {
  std::vector<CapturedLaunch> launches = capture.launches();
  std::erase_if(launches, [](const CapturedLaunch& each) { return each.bytes < 1024; });
  ASSERT_EQ(launches.size(), kLayers) << capture.plans.back().text;
  for (int i = 0; i + 1 < kLayers; ++i) {
    EXPECT_TRUE(launches[i].is_early);
    EXPECT_GE(launches[i + 1].kernels_before, launches[i].kernels_before + 2);
  }
}

TEST(Agreement, 11_AHandWrittenLoopOverlapsTheBackwardPass) {
  on_two_ranks([] {
    for (const bool reduces_loss : {false, true}) {
      for (const bool reads : {false, true}) {
        const Chain chain;
        expect_overlap(capture_plans([&] {
          const Tensor loss = chain.loss();
          const Tensor shown = reduces_loss ? dist::all_reduce(loss.detach()) : loss;
          if (reads && test::rank() == 0) values(shown);
          loss.backward();
          chain.reduce();
        }));
        chain.expect_sums();
      }
    }
  });
}

TEST(Agreement, 11_ScalingInTheLoopAndAReadAfterItChangeNothing) {
  on_two_ranks([] {
    const Chain chain;
    expect_overlap(capture_plans([&] {
      chain.loss().backward();
      for (const Tensor& weight : chain.weights) {
        dist::all_reduce_(weight.grad().mul_(2)).wait();
        weight.grad().div_(2);
      }
      if (test::rank() == 0) values(chain.weights[0].grad());
      dist::all_reduce(chain.weights[0].grad().sum());
    }));
    chain.expect_sums();
  });
}

TEST(Agreement, 11_AnotherOrderOfReadinessLeavesTheOrdinarySlots) {
  on_two_ranks([] {
    const Chain chain;
    const Capture capture = capture_plans([&] {
      chain.loss(/*reversed=*/test::rank() == 1).backward();
      chain.reduce();
    });
    EXPECT_EQ(capture.launches().size(), kLayers);
    EXPECT_EQ(early_launches(capture), 0);
    chain.expect_sums(/*second_is_reversed=*/true);
  });
}

// Rank 1 has lists for both parts, and rank 0 has one for the whole.
TEST(Agreement, 11_AReadInsideTheLoopDropsTheWholeList) {
  on_two_ranks([] {
    for (size_t read_after = 0; read_after + 1 < 2 * kLayers; ++read_after) {
      const Chain chain;
      const Capture capture = capture_plans([&] {
        chain.loss().backward();
        for (size_t i = 0; i < chain.weights.size(); ++i) {
          dist::all_reduce_(chain.weights[i].grad());
          if (i == read_after && test::rank() == 1) values(chain.weights[i].grad());
        }
      });
      EXPECT_EQ(early_launches(capture), 0);
      chain.expect_sums();
    }
  });
}

TEST(Agreement, 11_WhatDependsOnABucketOfTheRunWaitsItsTurn) {
  on_two_ranks([] {
    const Chain chain(2);
    chain.loss().backward();
    const Tensor x = dist::all_reduce(chain.weights[1].grad());
    const Tensor a = dist::all_reduce(chain.weights[0].grad());
    const Tensor b = dist::all_reduce(x + 1);
    EXPECT_EQ(values(b + a), Values(kWidth * kWidth, 11));
  });
}

}  // namespace
}  // namespace tarry
