// What ops on distributed tensors give and move. tests/oracle/distributed_test.cpp has every op.
#include "core/sharding/rules.h"

#include "ir/ops/ops.h"
#include "tests/support/placements.h"

namespace tarry::test {
namespace {

using dist::DeviceMesh, dist::Partial, dist::Replicate, dist::Shard;
using testing::DoubleNear, testing::ElementsAre, testing::HasSubstr, testing::Pointwise;

auto near(const Values& expected) { return Pointwise(DoubleNear(1e-5), expected); }

TEST(Rules, CoverEveryPrimitive) {
  namespace ops = ir::ops;
  // Generators have no tensor to go by, a write has its own way, and the rest are the compiler's.
  const std::set exempt = {&ops::empty,  &ops::iota,  &ops::uniform,     &ops::normal,
                           &ops::update, &ops::fused, &ops::fused_reduce};
  for (const ir::OpDef* op : ir::builtin_ops()) {
    const bool computes = op->kind == ir::OpKind::kPointwise || op->kind == ir::OpKind::kKernel;
    EXPECT_EQ(core::rule_of(*op) != nullptr, computes && !exempt.contains(op)) << op->name;
  }
}

RANKS_TEST(Partials, AreReducedBeforeAnythingThatIsNotLinear, 2) {
  const Tensor sum = S({1, 2, 3, 4}).sum();
  EXPECT_EQ((sum + 10).item<int>(), 20);
  EXPECT_EQ(sum.add_(10).item<int>(), 20);
  const Tensor p = P({3, -1}, {-5, 2});
  EXPECT_EQ(values(p.relu()), Values({0, 1}));
  EXPECT_EQ(values(p * p), Values({4, 1}));
  EXPECT_EQ(values(p / 0), Values({-HUGE_VAL, HUGE_VAL}));
  EXPECT_EQ(p.max().item<int>(), 1);
  EXPECT_EQ(values(p.add_(10)), Values({8, 11}));
  EXPECT_EQ(P({1}, {2}).fill_(7).item<int>(), 7);
  EXPECT_FALSE(P({1}, {-1}).is_nonzero());
  EXPECT_EQ(values(1 / -P({1, 1}, {-1, 0})), Values({-HUGE_VAL, -1}));
  EXPECT_EQ(values(1 / (P({1, 1}, {-1, 0}) * -2)), Values({-HUGE_VAL, -0.5}));
  EXPECT_EQ(P({70000}, {-69000}).to(kFloat16).item<int>(), 1000);
  const Tensor halves =
      dist::from_local(full({2}, rank() == 0 ? 6e4 : -59008, kFloat16), row(), {Partial()});
  EXPECT_EQ(values(halves * 2), Values(2, 1984));
  EXPECT_EQ(S(of({6e4, 6e4, -6e4, -59008}).to(kFloat16)).sum().item<int>(), 992);
}

RANKS_TEST(Partials, PassThroughLinearOpsForFree, 2) {
  const Tensor p = P({1, 2, 3, 4}, {10, 20, 30, 40}).view({2, 2});
  const Since since;
  const Tensor y = ((p * 2 - p.t()) / 4).cumsum(0).sum(1);
  EXPECT_EQ(since(&Stats::collectives), 0);
  EXPECT_THAT(dist::placements(y), ElementsAre(Partial()));
  EXPECT_EQ(values(y), Values({5.5, 27.5}));
}

RANKS_TEST(Partials, OfIntegersStayExact, 4) {
  const Tensor zero = dist::from_local(zeros({2}, kInt64), row(), {Partial()});
  const Tensor y = zero.add_(spread(full({2}, 16777217), Replicate()));
  EXPECT_THAT(y.to_vector<int64_t>(), ElementsAre(16777217, 16777217));
}

RANKS_TEST(UnevenShards, WeighEveryElementAlike, 2) {
  const Tensor x = S({1, 2, 6}).requires_grad_();
  EXPECT_EQ(x.mean().item<double>(), 3);
  EXPECT_EQ(x.var().item<double>(), 7);
  const Tensor loss = mse_loss(x, zeros_like(x));
  loss.backward();
  EXPECT_THAT(values(loss), near({41.0 / 3}));
  EXPECT_THAT(values(x.grad()), near({2.0 / 3, 4.0 / 3, 4}));
  const Tensor targets = S(tensor({0, 0, 0, -100}));
  EXPECT_EQ(nll_loss(S(-of({1, 2, 6, 9}).view({4, 1})), targets).item<double>(), 3);
  EXPECT_EQ(S({-3}).max().item<int>(), -3);
  EXPECT_TRUE(S({1, NAN, 2}).max().isnan().item<bool>());
  EXPECT_EQ(values(S(arange(6).view({3, 2})).reshape({2, 3}) + 0), Values({0, 1, 2, 3, 4, 5}));
}

// The collectives of the block's plans, as they are written there.
std::string collectives_in(const std::function<void()>& block) {
  std::string found;
  for (const CapturedPlan& plan : capture_plans(block).plans) {
    std::istringstream lines(plan.text);
    for (std::string line; std::getline(lines, line);) {
      const size_t why = line.find(" why=");
      if (why == std::string::npos) continue;
      const size_t op = line.find(" = ") + 3;
      found += line.substr(op, line.find(' ', op) - op) +
               line.substr(why, line.find(' ', why + 1) - why) + ';';
    }
  }
  return found;
}

RANKS_TEST(Strategies, MoveTheFewestBytes, 2) {
  const auto bytes_for = [](const Tensor& a, const Tensor& b) {
    const Since since;
    const Tensor product = a.mm(b);
    return since(&Stats::bytes_sent);
  };
  const auto by = [](int64_t dim, IntArrayRef sizes) { return spread(ones(sizes), Shard(dim)); };
  EXPECT_EQ(bytes_for(by(0, {8, 4}), ones({4, 6})), 0);
  EXPECT_EQ(bytes_for(by(1, {8, 4}), by(0, {4, 6})), 0);
  EXPECT_EQ(bytes_for(by(0, {2, 4}), by(1, {4, 100})), 1 * 4 * 4);  // The smaller is gathered.
  EXPECT_EQ(bytes_for(by(0, {100, 4}), by(1, {4, 2})), 4 * 1 * 4);

  const Tensor rows = by(0, {100, 4}), bias = by(0, {4}), columns = by(1, {100, 4});
  const Since since;
  const Tensor biased = rows + bias;
  EXPECT_EQ(since(&Stats::bytes_sent), 2 * 4);  // Not its broadcast.
  const Tensor p = P({1, 2}, {3, 4});
  const Since squaring;
  const Tensor square = p * p;
  EXPECT_EQ(squaring(&Stats::collectives), 1);
  EXPECT_EQ(collectives_in([&] { columns.softmax(1); }), "all_to_all why=operand;");
  EXPECT_EQ(collectives_in([&] { cat({columns, columns}).slice(0, 1).exp(); }), "");
}

// Each differs from one before it in a single respect, and is then recorded again.
RANKS_TEST(Shortcuts, AreTakenOnlyByTheSameCall, 2) {
  const Tensor whole = arange(16.0).view({4, 4});
  const std::vector<std::function<Tensor(const Tensor&)>> calls = {
      [](const Tensor& x) { return x.sum(0); },
      [](const Tensor& x) { return x.sum(1); },
      [](const Tensor& x) { return x.amax(1); },
      [](const Tensor& x) { return x.t().sum(1); },
      [](const Tensor& x) { return x.slice(0, 0, 3).sum(1); },
      [](const Tensor& x) { return x.slice(0, 1, 4).sum(1); },
      [](const Tensor& x) { return x.t().to(kFloat64); },
      [](const Tensor& x) { return x.t().to(kInt64); },
      [&](const Tensor& x) { return x + whole[0]; },
      [&](const Tensor& x) { return x + whole[1]; },
      [&](const Tensor& x) { return x.mm(whole); },
      [](const Tensor& x) { return layer_norm(x, {4}); },
      [](const Tensor& x) { return (x + 1) / 2; },
      [](const Tensor& x) { return x.t() * 2; },
      [](const Tensor& x) { return x.t().slice(0, 1).slice(1, 1) * HUGE_VAL; }};
  for (const dist::Placement& placement :
       dist::Placements{Shard(0), Shard(1), Shard(0, {1, 3}), Replicate(), Partial()}) {
    for (const double scale : {1, 3}) {
      const Tensor x = spread(whole * scale, placement);
      for (size_t i = 0; i < calls.size(); ++i) {
        EXPECT_TRUE(allclose(calls[i](x), calls[i](whole * scale))) << placement << ' ' << i;
      }
    }
  }
}

TEST(Strategies, SayWhereTheyCanOnlyReplicate) {
  const JobOutcome job = run_ranks({.environment = {{"TARRY_LOG", "info"}}}, [] {
    const Tensor x = S({0, 1, 0, 2});
    const Tensor columns = spread(ones({3, 2}), Shard(1)), whole = R({0, 0, 0, 0});
    EXPECT_EQ(collectives_in([&] { x.cumsum(0); }), "all_gather why=replicate;");
    EXPECT_EQ(collectives_in([&] { columns.view({6}).exp(); }), "all_gather why=view;");
    EXPECT_EQ(collectives_in([&] { whole.copy_(x); }), "all_gather why=replicate;");
    EXPECT_EQ(collectives_in([&] {
                EXPECT_EQ(values(nonzero(x)), Values({1, 3}));
              }),
              "all_gather why=read;");
    EXPECT_EQ(values(std::get<0>(_unique(S({1, 2, 2, 3})))), Values({1, 2, 3}));
  });
  EXPECT_THAT(job.statuses, ElementsAre(0, 0)) << job.output;
  EXPECT_THAT(job.output, testing::ContainsRegex(
                              "cumsum at .*rules_test.cpp:[0-9]+ replicates .4. .Shard.0.. first"));
  EXPECT_THAT(job.output, HasSubstr("replicates [3, 2] [Shard(1)] first: its view cannot keep"));
  EXPECT_THAT(job.output, HasSubstr("copy_ at "));
}

RANKS_TEST(Meshes, MixInOneOpIfTheyAreSlicesOfOneOrOneHasAllTheRanks, 4) {
  const DeviceMesh mesh({2, 2}, {"a", "b"});
  const Tensor x = dist::distribute_tensor(arange(3).view({3, 1}), mesh["a"], {Shard(0)});
  const Tensor y = dist::distribute_tensor(arange(2) * 10, mesh["b"], {Shard(0)});
  EXPECT_THAT(dist::placements(x + y), ElementsAre(Shard(0), Shard(1)));
  EXPECT_EQ(values(x + y), Values({0, 10, 1, 11, 2, 12}));
  EXPECT_THAT(dist::placements(y + S({1, 2})), ElementsAre(Shard(0)));
  EXPECT_EQ(values(y + S({1, 2})), Values({1, 12}));
  const DeviceMesh other({2, 2}, {"a", "b"}, {0, 2, 1, 3});
  const Tensor crosswise = dist::distribute_tensor(arange(2), other["b"], {Shard(0)});
  EXPECT_THAT([&] { y + crosswise; }, throws("and another over the mesh [b=2]"));

  const std::vector first = {x.clone(), y.clone(), S(arange(2))},
                    second = {arange(3).view({3, 1}), S(arange(2)), y};
  _foreach_add_(first, second, 2);
  EXPECT_EQ(values(first[0]), Values({0, 3, 6}));
  EXPECT_EQ(values(first[1]), Values({0, 12}));
  EXPECT_EQ(values(first[2]), Values({0, 21}));
}

// ---- Lists

Tensor with_gradient(const Tensor& gradient) {
  const Tensor parameter = zeros_like(gradient).requires_grad_();
  parameter.mutable_grad() = gradient;
  return parameter;
}

RANKS_TEST(Clipping, TakesAnyMixOfPlacementsAndMeshes, 2) {
  const Tensor elsewhere =
      dist::distribute_tensor(of({12, 0}), DeviceMesh({2}, {}, {1, 0}), {Shard(0)});
  for (const Tensor& second : {R({12, 0}), of({12, 0}), P({5, 1}, {7, -1}), elsewhere}) {
    const std::vector parameters = {with_gradient(S({3, 4})), with_gradient(second)};
    EXPECT_NEAR(nn::utils::clip_grad_norm_(parameters, 6.5), 13, 1e-5);
    EXPECT_THAT(values(parameters[0].grad()), near({1.5, 2}));
    EXPECT_THAT(values(parameters[1].grad()), near({6, 0}));
  }
}

RANKS_TEST(Clipping, TheNormOfAHundredShardedGradientsIsOneLaunch, 4) {
  const DeviceMesh mesh({2, 2});
  const std::vector<dist::Placements> mixed = {
      {Shard(0), Shard(1)}, {Replicate(), Shard(0)}, {Shard(1), Replicate()}};
  std::vector<Tensor> parameters(100);
  for (size_t i = 0; i < parameters.size(); ++i) {
    parameters[i] = with_gradient(dist::distribute_tensor(ones({3, 3}), mesh, mixed[i % 3]));
  }
  for (const auto& [p, norm] : {std::pair(2.0, 30.0), std::pair(HUGE_VAL, 1.0)}) {
    const Since since;
    EXPECT_NEAR(nn::utils::clip_grad_norm_(parameters, 100, p), norm, 1e-4);
    EXPECT_EQ(since(&Stats::launches), 1);
    EXPECT_LE(since(&Stats::bytes_sent), 100 * 3 * 4);
  }
}

template <typename Optimizer, typename Options>
void expect_steps_to_match(const Options& options) {
  const Tensor start = arange(6.0).view({3, 2}) - 2.5;
  std::vector<Tensor> parameters = {start.clone(), S(start), spread(start, Shard(1)),
                                    spread(start, Replicate())};
  for (const Tensor& parameter : parameters) parameter.requires_grad_();
  Optimizer optimizer(parameters, options);
  for (int step = 0; step < 3; ++step) {
    optimizer.zero_grad();
    for (const Tensor& parameter : parameters) parameter.sin().sum().backward();
    const Since since;
    optimizer.step();
    EXPECT_EQ(since(&Stats::collectives), 0);
  }
  for (const Tensor& parameter : parameters)
    EXPECT_THAT(values(parameter), near(values(parameters[0])));
}

RANKS_TEST(Optimizers, StepOnShardsWithNoCollective, 2) {
  expect_steps_to_match<optim::SGD>(optim::SGDOptions(0.1).momentum(0.9).weight_decay(0.1));
  expect_steps_to_match<optim::Adam>(optim::AdamOptions(0.1).amsgrad(true));
  expect_steps_to_match<optim::AdamW>(optim::AdamWOptions(0.1));
  expect_steps_to_match<optim::RMSprop>(optim::RMSpropOptions(0.1).centered(true).momentum(0.5));
  expect_steps_to_match<optim::Adagrad>(optim::AdagradOptions(0.1));
}

// ---- Random numbers

RANKS_TEST(Random, GivesTheNumbersOfOneDeviceUnderAnySharding, 3) {
  manual_seed(0);
  const Values uniform = values(rand({4, 5})), normal = values(randn({4, 5}));
  for (const dist::Placement& placement :
       dist::Placements{Shard(0), Shard(1), Replicate(), Partial()}) {
    const Tensor x = spread(zeros({4, 5}), placement);
    manual_seed(0);
    const Tensor first = x.clone().uniform_(), second = randn_like(x);
    EXPECT_EQ(values(second), normal) << placement;
    EXPECT_EQ(values(first), uniform) << placement;
  }
}

RANKS_TEST(Random, ReplicasAgreeWhateverTheirSeeds, 2) {
  manual_seed(0);
  const Values expected = values(dropout(ones({8}), 0.5, true));
  const Tensor x = spread(ones({8}), Replicate());
  manual_seed(rank());
  EXPECT_EQ(values(dist::to_local(dropout(x, 0.5, true))), expected);
}

// ---- Users' ops

void dot_rows(const KernelCall& call) {
  const int64_t rows = call.outputs[0].numel(), columns = call.inputs[1].numel();
  for (int64_t row = 0; row < rows; ++row) {
    const float* x = call.inputs[0].data<float>() + row * columns;
    call.outputs[0].data<float>()[row] =
        std::inner_product(x, x + columns, call.inputs[1].data<float>(), 0.0F);
  }
}

RANKS_TEST(UserOps, FollowTheirRule, 3) {
  const DefaultDevice cpu(kCPU);
  const CustomOp op =
      register_op(OpDefinition("dot_rows(Tensor x, Tensor w) -> Tensor")
                      .shape([](const ShapeCall& call) {
                        return std::vector<TensorType>{{kFloat32, {call.inputs[0].sizes[0]}}};
                      })
                      .cpu(dot_rows)
                      .sharding("...i,i->..."));
  const Tensor x = arange(4.0).view({2, 2});
  for (const auto& [dim, result] : std::map<int, dist::Placement>{{0, Shard(0)}, {1, Partial()}}) {
    const Tensor y = op(spread(x, Shard(dim)), of({1, 10}));
    EXPECT_THAT(dist::placements(y), ElementsAre(result));
    EXPECT_EQ(values(y), Values({10, 32}));
  }
}

RANKS_TEST(UserOps, DoNotSplitALetterThatOnlySomeResultsHave, 2) {
  const DefaultDevice cpu(kCPU);
  const CustomOp op = register_op(
      OpDefinition("with_last(Tensor x) -> (Tensor, Tensor)")
          .shape([](const ShapeCall& call) {
            return std::vector<TensorType>{call.inputs[0], {kFloat32, {}}};
          })
          .cpu([](const KernelCall& call) {
            const int64_t count = call.inputs[0].numel();
            std::copy_n(call.inputs[0].data<float>(), count, call.outputs[0].data<float>());
            *call.outputs[1].data<float>() = call.inputs[0].data<float>()[count - 1];
          })
          .sharding("i->i,"));
  EXPECT_EQ(op.call({S({1, 2})})[1].item<int>(), 2);
}

RANKS_TEST(UserOps, WithNoRuleThrowBeforeAnythingElse, 2) {
  const CustomOp op = register_op(
      OpDefinition("blend(Tensor[] parts) -> Tensor")
          .shape([](const ShapeCall&) -> std::vector<TensorType> { throw Error("too late"); })
          .cpu(dot_rows));
  const std::vector parts = {of({1, 2}), S({1, 2})};
  const Since since;
  EXPECT_THAT(
      [&] { op(parts); },
      throws("[blend] has no sharding rule, but got distributed tensors: f32[2] plain, f32[2] "
             "[Shard(0)]. Give it one with OpDefinition::sharding"));
  EXPECT_EQ(since(&Stats::ops), 0);
}

}  // namespace
}  // namespace tarry::test
