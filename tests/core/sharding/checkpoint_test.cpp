#include <csignal>
#include <fstream>

#include "tests/support/placements.h"
#include "tests/support/scratch.h"

namespace tarry::test {
namespace {

namespace fs = std::filesystem;
using dist::Shard;
using serialize::StateDict;
using testing::ElementsAre;

// One folder for all the jobs of a test. Their ranks run the test again, and inherit its name.
class Folder {
 public:
  Folder() {
    if (std::getenv(kVariable) == nullptr) setenv(kVariable, (own_.emplace() / "run").c_str(), 1);
  }
  ~Folder() {
    if (own_) unsetenv(kVariable);
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  static std::string path() { return std::getenv(kVariable); }

 private:
  static constexpr const char* kVariable = "TARRY_TEST_CHECKPOINT";
  std::optional<Scratch> own_;
};

Tensor table() { return arange(10).view({5, 2}); }

TEST(Checkpoint, LoadsOnOtherRanksAndUnderOtherShardings) {
  const Folder folder;
  expect_ranks_pass({.ranks = 2}, [] {
    dist::save_checkpoint(Folder::path(),
                          {{"table", S(table())},
                           {"one", S({7})},
                           {"sum", P({1, 2}, {3, 4})},
                           {"plain", full({}, 0.1, kFloat64)},
                           {"none", S(zeros({0, 3}))}},
                          {{"note", "kept"}});
  });
  expect_ranks_pass({.ranks = 4}, [] {
    RandomPlacer placer{dist::DeviceMesh({2, 2})};
    const Tensor blank = zeros({5, 2}, kInt64);
    for (const Tensor& target :
         {S(blank), spread(blank, Shard(1)), placer.place(blank), placer.place(blank), blank}) {
      const StateDict state = {{"table", target},
                               {"one", S({0})},
                               {"sum", R({0, 0})},
                               {"plain", zeros({}, kFloat64)},
                               {"none", zeros({0, 3})}};
      EXPECT_EQ(dist::load_checkpoint(Folder::path(), state).at("note"), "kept");
      EXPECT_EQ(values(target), values(table()));
      EXPECT_EQ(values(state["one"]), Values{7});
      EXPECT_EQ(values(state["sum"]), Values({4, 6}));
      EXPECT_EQ(values(state["plain"]), Values{0.1});
    }
  });
}

struct Run {
  explicit Run(uint64_t seed) {
    manual_seed(seed);
    model = nn::Linear(3, 5);
    optimizer.emplace(model->parameters(), 0.1);
  }

  template <typename Forward>
  void train(const Forward& forward, int steps) {
    for (int step = 0; step < steps; ++step) {
      optimizer->zero_grad();
      forward(randn({2, 3})).sin().sum().backward();
      optimizer->step();
    }
  }

  StateDict everything() const {
    StateDict all = model->state_dict();
    for (const auto& item : model->named_parameters()) {
      const auto& state = dynamic_cast<optim::AdamWParamState&>(
          *optimizer->state().at(item->unsafeGetTensorImpl()));
      all.insert(item.key() + " mean", state.exp_avg());
      all.insert(item.key() + " square", state.exp_avg_sq());
      all.insert(item.key() + " step", tensor(state.step()));
    }
    return all;
  }

  nn::Linear model{nullptr};
  std::optional<optim::AdamW> optimizer;
};

TEST(Checkpoint, ARunSavedOnTwoRanksResumesOnThree) {
  const Folder folder;
  expect_ranks_pass({.ranks = 2}, [] {
    test::Run run(0);
    run.train(dist::fully_shard(run.model, row()), 3);
    run.optimizer->param_groups()[0].options().set_lr(0.05);
    dist::save_checkpoint(Folder::path(), run.model->state_dict(), *run.optimizer);
    serialize::write_safetensors(run.everything(),
                                 Folder::path() + "/whole-" + std::to_string(rank()));
  });
  expect_ranks_pass({.ranks = 3}, [] {
    test::Run run(7);
    const auto fsdp = dist::fully_shard(run.model, row());
    dist::load_checkpoint(Folder::path(), run.model->state_dict(), *run.optimizer);
    const StateDict saved = serialize::read_safetensors(Folder::path() + "/whole-0");
    for (const auto& item : run.everything()) {
      EXPECT_EQ(values(*item), values(saved[item.key()])) << item.key();
      if (item->dim() == 0) continue;
      EXPECT_THAT(dist::placements(*item), ElementsAre(Shard(0))) << item.key();
    }

    run.train(fsdp, 2);  // With the random numbers and the learning rate of the saved run.
    test::Run alone(0);
    alone.train(alone.model, 3);
    alone.optimizer->param_groups()[0].options().set_lr(0.05);
    alone.train(alone.model, 2);
    EXPECT_TRUE(allclose(run.model->weight, alone.model->weight, 0, 1e-5));
  });
}

TEST(Checkpoint, RanksWithTheirOwnRandomNumbersKeepThem) {
  const Folder folder;
  expect_ranks_pass({.ranks = 2}, [] {
    manual_seed(join());
    dist::save_checkpoint(Folder::path(), {});
  });
  expect_ranks_pass({.ranks = 2}, [] {
    dist::load_checkpoint(Folder::path(), {});
    const Values drawn = values(rand({4}));
    manual_seed(rank());
    EXPECT_EQ(drawn, values(rand({4})));
  });
  expect_ranks_pass({.ranks = 4}, [] {
    manual_seed(100 + join() / 2);  // As two tensor-parallel pairs would.
    dist::load_checkpoint(Folder::path(), {});
    const Values drawn = values(dist::all_gather(rand({1})));
    manual_seed(0);
    EXPECT_THAT(drawn,
                ElementsAre(rand({1}).item<double>(), drawn[0], testing::Ne(drawn[0]), drawn[2]));
  });
}

std::string text_of(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

RANKS_TEST(Checkpoint, WhatOneRankCannotLoadChangesNothingOnAny, 2) {
  const std::string folder = shared_file("run");
  const StateDict state = {{"a", S({1, 2})}, {"b", S({3, 4})}};
  EXPECT_FALSE(dist::has_checkpoint(folder));
  const auto loading = [&](const StateDict& into) {
    return [=] { dist::load_checkpoint(folder, into); };
  };
  EXPECT_THAT(loading(state), throws("index.json: No such file"));
  dist::save_checkpoint(folder, state);
  EXPECT_TRUE(dist::has_checkpoint(folder));
  state["a"].zero_();
  EXPECT_THAT(loading({{"a", state["a"]}, {"c", ones({1})}}), throws("has no tensor 'c'"));
  EXPECT_THAT(loading({{"a", state["a"]}, {"b", ones({2 + rank()})}}),
              throws("on rank 1: 'b' was saved as f32[2]"));
  optim::SGD optimizer({ones({1}, requires_grad())}, 1);
  EXPECT_THAT([&] { dist::load_checkpoint(folder, state, optimizer); },
              throws("without an optimizer"));

  const std::string index = text_of(folder + "/index.json");
  const auto with_index = [&](const std::string& from, const std::string& to) {
    dist::barrier();
    if (rank() == 0)
      std::ofstream(folder + "/index.json")
          << std::string(index).replace(index.find(from), from.size(), to);
    dist::barrier();
    return loading(state);
  };
  EXPECT_THAT(with_index("\"version\":1", "\"version\":2"), throws("format version 2"));
  EXPECT_THAT(with_index("tarry-checkpoint", "other"),
              throws("not the index of a Tarry checkpoint"));
  EXPECT_THAT(with_index(index, index.substr(0, 40)), throws("is not valid JSON, at byte"));
  EXPECT_THAT(with_index(index, std::string(100'000, '[')), throws("nests more than"));
  EXPECT_THAT(with_index("\"generation\"", "\"other\""), throws("malformed"));
  EXPECT_THAT(with_index("\"offsets\":[1]", "\"offsets\":[0]"), throws("overlaps"));
  EXPECT_THAT(with_index("\"offsets\":[1]", "\"offsets\":[-1]"), throws("is not a whole number"));
  EXPECT_THAT(with_index("f32", "i32"), throws("does not have the i32[1] of 'a'"));
  with_index("f32", "f32");
  if (rank() == 1) fs::resize_file(folder + "/shards-1/rank-1.safetensors", 20);
  EXPECT_THAT(loading(state), throws("on rank 1: cannot read " + folder + "/shards-1/rank-1"));
  EXPECT_EQ(values(state["a"]), Values({0, 0}));
}

RANKS_TEST(Checkpoint, ASaveThatFailsOnOneRankLeavesThePreviousOne, 2) {
  const std::string folder = shared_file("run");
  const Tensor x = S({1, 2});
  dist::save_checkpoint(folder, {{"x", x}});
  x.zero_();
  const std::string elsewhere = rank() == 0 ? folder : folder + "/missing";
  EXPECT_THAT(([&] {
                dist::save_checkpoint(elsewhere, {{"x", x}});
              }),
              throws("on rank 1: cannot write"));
  EXPECT_THAT(([&] {
                dist::save_checkpoint(folder, {{"x", ones({1 + rank()})}});
              }),
              throws("'x' is f32[2] on rank 1"));
  dist::load_checkpoint(folder, {{"x", x}});
  EXPECT_EQ(values(x), Values({1, 2}));
  EXPECT_FALSE(fs::exists(folder + "/shards-2"));
}

RANKS_TEST(Checkpoint, ASaveHarmsNoFileThatIsNotItsOwn, 2) {
  const std::string folder = shared_file("run");
  const StateDict state = {{"x", S({1, 2})}};
  const auto plant = [&](const std::string& name, const std::string& text) {
    if (rank() == 0) {
      fs::create_directories(fs::path(folder + name).parent_path());
      std::ofstream(folder + name) << text;
    }
    dist::barrier();
  };
  for (const char* index : {"{}", R"({"format": "tarry-checkpoint", "version": 2})"}) {
    plant("/index.json", index);
    EXPECT_THAT([&] { dist::save_checkpoint(folder, state); },
                throws("cannot read " + folder + "/index.json"));
    EXPECT_EQ(text_of(folder + "/index.json"), index);
    dist::barrier();
  }
  if (rank() == 0) fs::remove(folder + "/index.json");
  plant("/shards-1/notes.txt", "mine");
  plant("/shards-7/rank-5.safetensors", "");
  EXPECT_THAT(([&] {
                dist::save_checkpoint(folder, state, {{"note", "\xff"}});
              }),
              throws("must be UTF-8"));
  dist::save_checkpoint(folder, state);
  EXPECT_EQ(text_of(folder + "/shards-1/notes.txt"), "mine");
  EXPECT_FALSE(fs::exists(folder + "/shards-7"));
  dist::load_checkpoint(folder, state);
}

RANKS_TEST(Checkpoint, OptimizersMustBeAlikeOnAllRanks, 2) {
  join();
  const std::string folder = shared_file("run");
  const Tensor w = ones({2}, requires_grad());
  optim::SGD optimizer({w}, 0.5);
  EXPECT_THAT(([&] {
                dist::save_checkpoint(folder, {{"stage " + std::to_string(rank()), w}}, optimizer);
              }),
              throws("the optimizers of ranks 0 and 1 have different parameters"));
  dist::save_checkpoint(folder, {{"w", w}}, optimizer);
  std::vector parameters = {w};
  if (rank() == 1) parameters.push_back(ones({2}, requires_grad()));
  optim::SGD other(parameters, 0.25);
  EXPECT_THAT(([&] { dist::load_checkpoint(folder, {{"w", w}}, other); }), throws("on rank 1"));
  EXPECT_EQ(other.param_groups()[0].options().get_lr(), 0.25);
}

// Each job finds the checkpoint whole, and then saves over and over until one rank kills itself.
TEST(Checkpoint, ASaveKilledAtAnyMomentLeavesThePreviousOneWhole) {
  if (on_gpu()) GTEST_SKIP() << "the device plays no part";
  const Folder folder;
  constexpr int kJobs = 12;
  for (int job = 0; job <= kJobs; ++job) {
    const JobOutcome outcome = run_ranks({}, [job] {
      const StateDict state = {{"a", S(zeros({1000}))}, {"b", S(zeros({3}))}};
      int step = 0;
      if (job > 0) step = std::stoi(dist::load_checkpoint(Folder::path(), state).at("step"));
      for (const auto& item : state) ASSERT_TRUE((*item == step).all().item<bool>());
      for (bool is_doomed = false; job < kJobs || !is_doomed; is_doomed = true) {
        for (const auto& item : state) item->add_(1);
        dist::save_checkpoint(Folder::path(), state, {{"step", std::to_string(++step)}});
        if (is_doomed || job == kJobs || rank() != job % 2) continue;
        std::thread([job] {
          std::this_thread::sleep_for(std::chrono::microseconds(3000 + 1700 * job));
          raise(SIGKILL);
        }).detach();
      }
    });
    ASSERT_EQ(outcome.statuses[job % 2], job < kJobs ? 128 + SIGKILL : 0) << outcome.output;
  }
  EXPECT_EQ(std::distance(fs::directory_iterator(Folder::path()), {}), 2);
}

// Two ranks saved it after one step of SGD on the sum of 0, 1, ..., 5.
RANKS_TEST(Checkpoint, OfVersionOneStillOpens, 3) {
  const Tensor weight = S(zeros({3, 2})).requires_grad_();
  optim::SGD optimizer({weight}, 1);
  EXPECT_EQ(dist::load_checkpoint(SAMPLES_FOLDER "/version-1", {{"weight", weight}}, optimizer)
                .at("step"),
            "1");
  EXPECT_EQ(values(weight), Values({-0.5, 0.5, 1.5, 2.5, 3.5, 4.5}));
  weight.sum().backward();
  optimizer.step();  // At a rate of 0.5, with a momentum of 0.5.
  EXPECT_EQ(values(weight)[0], -1.25);
}

}  // namespace
}  // namespace tarry::test
