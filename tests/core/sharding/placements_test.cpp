// Meshes, and the ways into, out of and between placements.
#include "tests/support/placements.h"

namespace tarry::test {
namespace {

using dist::DeviceMesh, dist::Partial, dist::Placements, dist::Replicate, dist::Shard;
using testing::ElementsAre;

RANKS_TEST(Mesh, HasAGroupAndASliceForEachDimension, 4) {
  const DeviceMesh mesh({2, 2}, {"dp", "tp"});
  EXPECT_THAT(mesh.coordinate().vec(), ElementsAre(rank() / 2, rank() % 2));
  EXPECT_THAT(mesh.group("dp").ranks(), ElementsAre(rank() % 2, rank() % 2 + 2));
  EXPECT_THAT(mesh["tp"].ranks(), ElementsAre(rank() / 2 * 2, rank() / 2 * 2 + 1));
  EXPECT_EQ(mesh["tp"].group().id(), mesh.group(-1).id());
  EXPECT_EQ(mesh.slice({"dp", "tp"}), mesh);
  EXPECT_EQ(DeviceMesh({2, 2}), mesh);
  EXPECT_NE(mesh["dp"], mesh["tp"]);
  EXPECT_THAT([&] { mesh["pp"]; },
              throws("the mesh [dp=2, tp=2] of ranks [0, 1, 2, 3] has no dimension"));
  EXPECT_THAT(([&] { mesh.slice({"tp", "dp"}); }), throws("in the order of"));
}

RANKS_TEST(Mesh, MayHaveSomeRanksInAnyOrder, 3) {
  const DeviceMesh mesh({2}, {}, {2, 0});
  if (rank() == 1) {
    EXPECT_THAT([&] { dist::distribute_tensor(ones({2}), mesh, {Shard(0)}); },
                throws("rank 1 is not in"));
    return;
  }
  const Tensor x = dist::distribute_tensor(arange(3) + rank(), mesh, {Shard(0)});
  EXPECT_EQ(values(dist::to_local(x)), rank() == 2 ? Values({2, 3}) : Values{4});
  EXPECT_EQ(values(x), Values({2, 3, 4}));
}

RANKS_TEST(Mesh, RefusesWhatDoesNotFitOnEveryRank, 2) {
  EXPECT_THAT([] { DeviceMesh({3}); }, throws("places for 3 ranks, but there are 2"));
  EXPECT_THAT(([] { DeviceMesh({2}, {"a", "b"}); }), throws("needs 1 different names"));
  EXPECT_THAT(([] { DeviceMesh({2}, {}, {0, 0}); }), throws("different ranks"));
  EXPECT_THAT(([] {
                DeviceMesh({1 + rank(), 2 - rank()});
              }),
              throws("but rank 1 for the shape [2, 1]"));
  EXPECT_EQ(row().size(), 2);
}

RANKS_TEST(Placements, AreCheckedAtTheCall, 2) {
  const DeviceMesh mesh = row();
  const auto placing = [&](const Placements& placements, ScalarType dtype = kFloat32) {
    return [=] { dist::distribute_tensor(ones({4}, dtype), mesh, placements); };
  };
  EXPECT_THAT(placing({}), throws("got 0 placements"));
  EXPECT_THAT(placing({Shard(1)}), throws("Shard(1) is out of range for sizes [4]"));
  EXPECT_THAT(placing({Shard(0, {1, 2})}), throws("do not share out"));
  EXPECT_THAT(placing({Shard(0, {5, -1})}), throws("do not share out"));
  EXPECT_THAT(placing({Partial(ReduceOp::AVG)}, kInt64), throws("needs a real tensor"));
  EXPECT_THAT([] { dist::to_local(ones({1})); }, throws("f32[1] is plain"));
  EXPECT_THAT([] { dist::all_reduce(S({1, 2})); }, throws("use to_local() or full_tensor()"));
  EXPECT_THAT([] { dist::isend(S({1, 2}), 1 - rank()); }, throws("takes a plain tensor"));
}

RANKS_TEST(Placements, ShardAsChunkDoes, 4) {
  const Tensor x = S(arange(10).view({5, 2}));
  EXPECT_EQ(dist::to_local(x).size(0), (std::array{2, 2, 1, 0}[rank()]));
  EXPECT_THAT(dist::placements(x), ElementsAre(Shard(0)));
  EXPECT_THAT(dist::placements(x.t()), ElementsAre(Shard(1)));
  EXPECT_THAT(dist::placements(x.flatten()), ElementsAre(Shard(0, {4, 4, 2, 0})));
  EXPECT_THAT(dist::placements(x[2][0]), ElementsAre(Replicate()));
}

void expect_any_placement_to_become_any_other(const DeviceMesh& mesh, int rounds) {
  RandomPlacer placer(mesh);
  for (int round = 0; round < rounds; ++round) {
    const DimVector sizes{placer.below(7), 1 + placer.below(5), 1 + placer.below(3)};
    const Tensor whole = arange(sizes[0] * sizes[1] * sizes[2], kFloat32).view(sizes);
    const Tensor from = placer.place(whole);
    const Placements to = placer.placements_for(sizes);
    SCOPED_TRACE(testing::PrintToString(std::tuple(dist::placements(from), to)));
    const Tensor moved = dist::redistribute(from, to);
    const Tensor direct = dist::distribute_tensor(whole, mesh, to, std::nullopt);
    EXPECT_EQ(dist::placements(moved), dist::placements(direct));
    const Tensor rebuilt = dist::from_local(dist::to_local(moved), mesh, to);
    ASSERT_EQ(values(rebuilt), values(whole));
    const int dst = round % world_size();
    const Tensor gathered = dist::gather_full(moved, dst);
    ASSERT_EQ(gathered.defined(), rank() == dst);
    if (rank() == dst) {
      ASSERT_EQ(values(gathered), values(whole));
    }
  }
}

RANKS_TEST(Redistribute, GoesFromAnyPlacementToAnyOther, 4) {
  const int rounds = on_gpu() || under_sanitizer() ? 6 : 200;
  expect_any_placement_to_become_any_other(row(), rounds);
  expect_any_placement_to_become_any_other(DeviceMesh({2, 2}), rounds);
}

// One view op, on a distributed tensor and on its plain twin.
std::function<Tensor(const Tensor&)> random_view(RandomPlacer& random, const Tensor& like) {
  const int64_t dim = random.below(like.dim());
  const int64_t other = random.below(like.dim());
  const int64_t start = random.below(like.size(dim));
  const int64_t end = start + 1 + random.below(like.size(dim) - start);
  const int64_t step = 1 + random.below(2);
  const int64_t kind = random.below(7);
  return [=](const Tensor& x) {
    if (kind == 0) return x.transpose(dim, other);
    if (kind == 1) return x.dim() > 1 ? x.select(dim, start) : x.unsqueeze(0);
    if (kind == 2)
      return x.is_contiguous() ? x.flatten(std::min(dim, other), std::max(dim, other)) : x;
    if (kind == 3)
      return x.size(dim) % 2 == 0 ? x.unflatten(dim, {step == 1 ? 2 : -1, step == 1 ? -1 : 2}) : x;
    if (kind == 4) return dim != other ? x.diagonal(0, dim, other) : x;
    return x.slice(dim, start, end, step);
  };
}

RANKS_TEST(Views, ReadAndWriteTheElementsThatTheyWouldOnOneDevice, 4) {
  for (const DeviceMesh& mesh : {row(), DeviceMesh({2, 2})}) {
    RandomPlacer random(mesh);
    for (int round = 0; round < (on_gpu() || under_sanitizer() ? 5 : 400); ++round) {
      const DimVector sizes{1 + random.below(6), 1 + random.below(6), 1 + random.below(4)};
      const Tensor plain = arange(sizes[0] * sizes[1] * sizes[2], kFloat32).view(sizes);
      const Tensor base = random.place(plain);
      const Placements placements = dist::placements(base);
      Tensor view = base, plain_view = plain;
      for (int64_t depth = random.below(4); depth >= 0; --depth) {
        const auto op = random_view(random, view);
        view = op(view);
        plain_view = op(plain_view);
      }
      SCOPED_TRACE(testing::PrintToString(
          std::tuple(round, placements, view.sizes().vec(), view.strides().vec())));
      ASSERT_EQ(values(view), values(plain_view));
      if (const Tensor whole = dist::gather_full(view, round % 4); whole.defined()) {
        ASSERT_EQ(values(whole), values(plain_view));
      }
      view.copy_(random.place(-plain_view));
      plain_view.neg_();
      ASSERT_EQ(values(base), values(plain));
      EXPECT_EQ(dist::placements(base), placements);
    }
  }
}

RANKS_TEST(Views, KeepTheirWrites, 2) {
  const Tensor x = S({0, 0, 0, 0});
  const Since since;
  x.slice(0, 1, 3).add_(1);
  x[3] = 5;
  dist::to_local(x)[0] += 10;
  EXPECT_EQ(since(&Stats::collectives), 0);
  EXPECT_EQ(values(x), Values({10, 1, 11, 5}));
}

RANKS_TEST(Views, AWriteThatWouldBeLostIsRefused, 2) {
  const Tensor flat = spread(ones({2, 2}), Shard(1)).view({4});
  const Tensor copy = dist::to_local(flat);
  EXPECT_THAT([&] { copy.zero_(); }, throws("would not reach its tensor"));
  EXPECT_EQ(values(copy.clone().add_(1)), Values(4, 2));
}

RANKS_TEST(Views, AWriteToAPieceIsSeenByAutograd, 2) {
  const Tensor x = S({1, 2}), w = S({3, 4}).requires_grad_();
  const Tensor loss = (x * w).sum();
  dist::to_local(x).zero_();
  EXPECT_EQ(x._version(), 1);
  EXPECT_THAT([&] { loss.backward(); }, throws("was changed in place"));
}

RANKS_TEST(Placements, OfANewTensorOutlastAWrite, 2) {
  const Tensor x = S({1, 2});
  const Tensor fresh = S({0, 0, 0}).new_zeros({2});
  const Tensor piece = dist::to_local(fresh);
  fresh.copy_(x);
  EXPECT_THAT(dist::placements(fresh), ElementsAre(Replicate()));
  EXPECT_EQ(values(piece), Values({1, 2}));
}

RANKS_TEST(Placements, KeepTheSignOfZero, 2) {
  EXPECT_TRUE(std::signbit(spread(of({-0.0}), Partial()).item<double>()));
  EXPECT_TRUE(std::signbit(values(S({-0.0, 1}).index_select(0, tensor({0, 1})))[0]));
}

RANKS_TEST(DistributeTensor, SendsEachRankOnlyItsShard, 3) {
  const DeviceMesh mesh = row();
  const Since since;
  const Tensor x = dist::distribute_tensor(arange(5) * rank(), mesh, {Shard(0)}, 1);
  EXPECT_EQ(since(&Stats::bytes_received), (std::array{2, 0, 1}[rank()]) * 8);
  EXPECT_EQ(values(x), Values({0, 1, 2, 3, 4}));
  EXPECT_THAT([&] { dist::distribute_tensor(ones({3}), mesh, {Shard(0)}, 3); },
              throws("root 3 is out of range"));
}

RANKS_TEST(FromLocal, FindsTheSizesOfUnevenPieces, 2) {
  const DeviceMesh mesh = row();
  EXPECT_THAT(dist::from_local(ones({2 - rank()}), mesh, {Shard(0)}).sizes().vec(), ElementsAre(3));
  const Tensor x = dist::from_local(full({1 + rank()}, rank()), mesh, {Shard(0)});
  EXPECT_THAT(dist::placements(x), ElementsAre(Shard(0, {1, 2})));
  EXPECT_EQ(values(x), Values({0, 1, 1}));
  EXPECT_THAT(([&] {
                dist::from_local(ones({1, 1 + rank()}), mesh, {Shard(0)});
              }),
              throws("[1, 1] on rank 0 and [1, 2] on rank 1 do not fit"));
  EXPECT_THAT(([&] { dist::from_local(ones({3}), mesh, {Shard(0)}, IntArrayRef{4}); }),
              throws("has sizes [2], but it gave f32[3]"));
  EXPECT_THAT(
      ([&] { dist::from_local(ones({1}, rank() == 0 ? kFloat32 : kInt32), mesh, {Shard(0)}); }),
      throws("but rank 1 for i32"));
  EXPECT_THAT(([&] { dist::from_local(ones({1}, requires_grad(rank() == 1)), mesh, {Shard(0)}); }),
              throws("with a gradient"));
}

// ---- Gradients across the boundary

Values gradient_through(const Tensor& leaf, const std::function<Tensor(const Tensor&)>& local) {
  (local(leaf.requires_grad_()) * (rank() + 1)).sum().backward();
  EXPECT_EQ(dist::placements(leaf.grad()), dist::placements(leaf));
  return values(leaf.grad());
}

RANKS_TEST(Gradients, OfLocalUseAreAsDeclared, 2) {
  EXPECT_EQ(gradient_through(R({1, 1}), [](auto& w) { return dist::to_local(w, {Partial()}); }),
            Values({3, 3}));
  EXPECT_EQ(gradient_through(S({1, 1}), [](auto& w) { return dist::full_tensor(w, {Partial()}); }),
            Values({3, 3}));
  EXPECT_EQ(gradient_through(S({1, 1}), [](auto& w) { return dist::full_tensor(w); }),
            Values({1, 2}));
  EXPECT_EQ(gradient_through(S({1, 1}), [](auto& w) { return dist::to_local(w); }), Values({1, 2}));
  EXPECT_THAT(
      [] {
        dist::to_local(S({1, 1}), {Partial()});
      },
      throws("its gradient cannot be [Partial()]"));
}

RANKS_TEST(Gradients, SurviveARoundTrip, 2) {
  for (const dist::Placement& placement :
       Placements{Shard(0), Replicate(), Partial(), Partial(ReduceOp::AVG)}) {
    const Tensor x = S({1, 2}).requires_grad_();
    const Tensor piece = dist::to_local(dist::redistribute(x, {placement}));
    dist::full_tensor(dist::from_local(piece, row(), {placement})).square().sum().backward();
    EXPECT_EQ(values(x.grad()), Values({2, 4})) << placement;
  }
  EXPECT_THAT([] { dist::to_local(spread(ones({1}), Partial(ReduceOp::MAX)).requires_grad_()); },
              throws("a share of [Partial(MAX)] has no gradient"));
}

struct DoubledByPiece : autograd::Function<DoubledByPiece> {
  static Tensor forward(autograd::AutogradContext* /*context*/, const Tensor& x) { return x * 2; }
  static autograd::variable_list backward(autograd::AutogradContext* /*context*/,
                                          autograd::variable_list gradients) {
    EXPECT_THAT(dist::placements(gradients[0]), ElementsAre(Shard(0)));
    return {dist::from_local(dist::to_local(gradients[0]) * 2, row(), {Shard(0)})};
  }
};

RANKS_TEST(Gradients, ReachUsersCodePlacedAsTheirTensors, 2) {
  const Tensor x = S({1, 2}).requires_grad_();
  const Tensor y = DoubledByPiece::apply(x);
  const Tensor z = y + 1;
  z.register_hook([](const Tensor& gradient) {
    EXPECT_THAT(dist::placements(gradient), ElementsAre(Shard(0)));
    return R({5, 7});
  });
  z.sum().backward();
  EXPECT_EQ(values(x.grad()), Values({10, 14}));
}

RANKS_TEST(Gradients, FollowAViewMadeInPlace, 2) {
  const Tensor x = S(ones({2, 3}));
  EXPECT_FALSE(x.grad().defined());
  x.t_().requires_grad_().sum().backward();
  EXPECT_THAT(dist::placements(x.grad()), ElementsAre(Shard(1)));
  EXPECT_EQ(values(x.grad()), Values(6, 1));
}

RANKS_TEST(Gradients, AreNotStretchedToSizesThatSetDataHasChanged, 2) {
  const Tensor x = S(ones({2, 3})).requires_grad_();
  const Tensor y = x.clone();
  y.set_data(ones({1, 3}));
  y.sum().backward();
  EXPECT_THAT(x.grad().sizes().vec(), ElementsAre(1, 3));  // As on one device.
}

RANKS_TEST(Gradients, OfSharesFollowTheirReduction, 2) {
  const std::map<ReduceOp::RedOpType, Values> expected = {{ReduceOp::SUM, {1, 1}},
                                                          {ReduceOp::AVG, {0.5, 0.5}},
                                                          {ReduceOp::PRODUCT, {3, 2}},
                                                          {ReduceOp::MAX, {0, 1}},
                                                          {ReduceOp::MIN, {1, 0}}};
  for (const auto& [op, by_rank] : expected) {
    const Tensor share = full({1}, 2.0 + rank(), requires_grad());
    dist::from_local(share, row(), {Partial(op)}).sum().backward();
    EXPECT_EQ(share.grad().item<double>(), by_rank[rank()]) << op;
  }
}

RANKS_TEST(Gradients, OfPlainTensorsArePlain, 2) {
  const Tensor w = ones({3}, requires_grad());
  w.register_hook([](const Tensor& gradient) { EXPECT_FALSE(dist::is_distributed(gradient)); });
  (S({1, 2, 3}) * w + dist::distribute_tensor(w * 2, row(), {Shard(0)})).sum().backward();
  EXPECT_FALSE(dist::is_distributed(w.grad()));
  EXPECT_EQ(values(w.grad()), Values({3, 4, 5}));
}

TEST(CheckReplicas, FindsValuesThatAreWronglyTakenToBeTheSame) {
  expect_ranks_pass({.environment = {{"TARRY_CHECK_REPLICAS", "1"}}}, [] {
    const auto differs = throws("counts as [Replicate()], but differs between ranks 0 and 1");
    const Tensor own = full({2}, rank() + 1.0);
    EXPECT_THAT(
        [&] {
          (dist::to_local(R({1, 1}).requires_grad_()) * own).sum().backward();
        },
        differs);
    EXPECT_THAT([&] { S({1, 2}) + own; }, differs);
    EXPECT_THAT([&] { dist::from_local(own, row(), {Replicate()}); }, differs);
    EXPECT_EQ(values(S({1, 2}) + ones({2})), Values({2, 3}));
  });
}

// ---- Reading

RANKS_TEST(Reading, OneRankMayReadWhatWasReducedToOneElement, 2) {
  const Tensor x = S({3, 4});
  const Tensor sum = x.sum(), norm = x.norm(), most = x.max();
  if (rank() == 1) {
    EXPECT_EQ(sum.item<int>() * 100 + norm.item<int>() * 10 + (most * 2).item<int>(), 758);
  }
}

TEST(Reading, AShardedTensorOnOneRankIsANamedError) {
  const JobOutcome job = run_ranks({}, [] {
    const Tensor x = S({1, 2});
    // The same gather but for its purpose.
    rank() == 0 ? values(x) : values(dist::all_gather(ones({1})));
  });
  EXPECT_THAT(job.statuses, ElementsAre(1, 1));
  EXPECT_THAT(job.outputs[1], testing::HasSubstr("all_gather(f32[1], why=read)"));
}

TEST(Reading, FullTensorOnOneRankNamesItsLineAndTheAbsentRank) {
  const JobOutcome job = run_ranks({}, [] {
    const Tensor x = S({1, 2});
    if (rank() == 0) dist::full_tensor(x);
  });
  EXPECT_EQ(job.statuses[0], 1);
  EXPECT_THAT(job.outputs[0],
              testing::ContainsRegex("full_tensor.* at .*placements_test.cpp:[0-9]+"));
  EXPECT_THAT(job.outputs[0], testing::HasSubstr("rank 1"));
}

RANKS_TEST(Reading, SeesACollectiveThatIsStillUnderWay, 2) {
  const DeviceMesh mesh = row();
  if (rank() == 1) std::this_thread::sleep_for(std::chrono::milliseconds(200));
  const Tensor sum = dist::all_reduce(full({1}, rank() + 1.0));
  flush();
  EXPECT_EQ(values(dist::from_local(sum, mesh, {Shard(0)}, IntArrayRef{2})), Values({3, 3}));
}

RANKS_TEST(Reading, InALoadersWorkerIsRefusedIfItNeedsOtherRanks, 2) {
  const auto first_batch = [](const Tensor& table, size_t workers) {
    const auto loader = data::make_data_loader<data::samplers::SequentialSampler>(
        data::datasets::TensorDataset(table).map(data::transforms::Stack<data::TensorExample>()),
        data::DataLoaderOptions(1).workers(workers));
    return values(loader->begin()->data);
  };
  EXPECT_EQ(first_batch(S({1, 2, 3, 4}), 0), Values{1});
  EXPECT_EQ(first_batch(R({1, 2, 3, 4}), 2), Values{1});
  const Tensor table = S({1, 2, 3, 4});
  EXPECT_THAT([&] { first_batch(table, 2); },
              testing::ThrowsMessage<std::exception>(testing::HasSubstr("or use no workers")));
}

RANKS_TEST(Reading, IsNotUpsetByALaterWrite, 2) {
  const Tensor x = S(ones({65536}));
  const Tensor full = dist::full_tensor(x, {}, /*async=*/true);
  x.add_(100);
  EXPECT_EQ(full.max().item<int>(), 1);
}

}  // namespace
}  // namespace tarry::test
