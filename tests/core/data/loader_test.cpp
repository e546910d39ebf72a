// tests/oracle/cases/data.cpp compares the batches themselves with LibTorch's.
#include <future>
#include <sstream>

#include "tests/support/tensors.h"

namespace tarry::data {
namespace {

using namespace std::chrono_literals;
using samplers::RandomSampler, samplers::SequentialSampler;
using testing::ElementsAre, testing::HasSubstr, testing::UnorderedElementsAre;
using transforms::Normalize, transforms::Stack;

// Each batch is what a function makes of its first index.
struct Calls : BatchDataset<Calls, int> {
  explicit Calls(std::function<int(size_t)> make) : make(std::move(make)) {}
  int get_batch(ArrayRef<size_t> indices) override { return make(indices[0]); }
  std::optional<size_t> size() const override { return 4; }

  std::function<int(size_t)> make;
};

struct Images : Dataset<Images> {
  explicit Images(Tensor images) : images(std::move(images)) {}
  Example<> get(size_t index) override {
    return {images[static_cast<int64_t>(index)], tensor(static_cast<int64_t>(index))};
  }
  std::optional<size_t> size() const override { return images.size(0); }

  Tensor images;
};

auto loader_of(std::function<int(size_t)> make, const DataLoaderOptions& options) {
  return make_data_loader<SequentialSampler>(Calls(std::move(make)), options);
}

DataLoaderOptions with_workers(size_t count) { return DataLoaderOptions().workers(count); }

template <typename Loader>
std::vector<int> epoch(Loader& loader) {
  return {loader.begin(), loader.end()};
}

int same(size_t index) { return static_cast<int>(index); }

// Batch 0 is held back until batch 2 has been started, and so batch 1 finished.
std::vector<int> epoch_with_a_slow_start(bool enforce_ordering) {
  std::promise<void> started, seen;
  const auto make = [&](size_t index) {
    if (index == 0) (enforce_ordering ? started : seen).get_future().wait();
    if (index == 2) started.set_value();
    return same(index);
  };
  std::vector<int> batches;
  const auto loader = loader_of(make, with_workers(2).enforce_ordering(enforce_ordering));
  for (const int batch : *loader) {
    batches.push_back(batch);
    if (batch == 3) seen.set_value();
  }
  return batches;
}

TEST(DataLoader, KeepsTheOrderUnlessToldNotTo) {
  EXPECT_THAT(epoch_with_a_slow_start(true), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(epoch_with_a_slow_start(false), ElementsAre(1, 2, 3, 0));
}

TEST(DataLoader, RunsNoFurtherAheadThanMaxJobs) {
  std::atomic<int> made = 0;
  const auto loader = loader_of([&](size_t) { return ++made; }, with_workers(3).max_jobs(1));
  for (const int batch : *loader) {
    std::this_thread::sleep_for(5ms);
    EXPECT_LE(made, batch + 1);
  }
  EXPECT_EQ(made, 4);
}

TEST(DataLoader, PassesOnAWorkersExceptionAndCarriesOn) {
  const auto make = [](size_t index) {
    return index == 1 ? throw std::out_of_range("no such picture") : same(index);
  };
  const auto loader = loader_of(make, with_workers(1).max_jobs(1));
  auto batch = loader->begin();
  try {
    ++batch;
    ADD_FAILURE();
  } catch (const WorkerException& error) {
    EXPECT_THAT(error.what(), HasSubstr("a worker threw: no such picture"));
    EXPECT_THROW(std::rethrow_exception(error.original_exception), std::out_of_range);
  }
  EXPECT_EQ(*++batch, 2);
  EXPECT_THROW(epoch(*loader_of(make, {})), std::out_of_range);
}

TEST(DataLoader, TimesOutAndMayBeAskedAgain) {
  std::promise<void> go;
  const auto make = [ready = go.get_future().share()](size_t) { return ready.wait(), 7; };
  const auto loader = loader_of(make, with_workers(1).timeout(200ms));
  const auto batch = loader->begin();
  EXPECT_THAT([&] { return *batch; }, throws("no batch came within the timeout of 200 ms"));
  go.set_value();
  EXPECT_EQ(*batch, 7);
}

TEST(DataLoader, StartsAfreshAfterALoopThatWasLeftEarly) {
  for (const size_t workers : {0, 2}) {
    const auto loader = loader_of(same, with_workers(workers));
    EXPECT_EQ(*loader->begin(), 0);
    EXPECT_THAT(epoch(*loader), ElementsAre(0, 1, 2, 3));
    loader->begin();  // Its jobs are outstanding as the loader goes.
  }
}

TEST(DataLoader, RefusesMisuse) {
  const auto loader = loader_of(same, with_workers(1));
  auto batch = loader->begin();
  EXPECT_THAT([&] { loader->begin(); }, throws("while an iterator is still in the last one"));
  std::advance(batch, 4);
  EXPECT_THAT([&] { return *batch; }, throws("past the last batch"));
  EXPECT_THAT([&] { ++loader->end(); }, throws("past the last batch"));
  loader->join();
  EXPECT_THAT([&] { loader->begin(); }, throws("join() was called"));
  EXPECT_THAT([] { loader_of(same, 0); }, throws("batch_size is 0"));
  EXPECT_THAT([] { loader_of(same, with_workers(1).max_jobs(0)); }, throws("max_jobs is 0"));
  EXPECT_THAT([] { samplers::DistributedRandomSampler(9, 2, 2); }, throws("rank is 2"));
}

TEST(DataLoader, WorkersShareAStatefulDataset) {
  struct Tickets : datasets::StatefulDataset<Tickets, int> {
    std::optional<int> get_batch(size_t /*size*/) override {
      const int ticket = next++;
      return ticket < 4 ? std::optional(ticket) : std::nullopt;
    }
    std::optional<size_t> size() const override { return std::nullopt; }
    void reset() override { next = 0; }
    void save(serialize::OutputArchive& /*archive*/) const override {}
    void load(serialize::InputArchive& /*archive*/) override {}

    std::atomic<int> next = 0;
  };
  const auto loader = make_data_loader(datasets::make_shared_dataset<Tickets>(), with_workers(3));
  EXPECT_THAT(epoch(*loader), UnorderedElementsAre(0, 1, 2, 3));
  EXPECT_THAT(epoch(*loader), UnorderedElementsAre(0, 1, 2, 3));
}

TEST(RandomSampler, FollowsTheSeedAndResumesFromAnArchive) {
  manual_seed(1);
  RandomSampler sampler(50);
  const auto first = sampler.next(50);
  sampler.reset();
  EXPECT_NE(sampler.next(50), first);
  manual_seed(1);
  sampler.reset();
  EXPECT_EQ(sampler.next(50), first);

  sampler.reset();
  sampler.next(20);
  std::stringstream file;
  save(sampler, file);
  RandomSampler resumed(3);
  load(resumed, file);
  EXPECT_EQ(resumed.next(50), sampler.next(50));
  SequentialSampler shorter(10);
  EXPECT_THAT([&] { load(shorter, file.seekg(0)); }, throws("index is 20 in the archive"));
}

TEST(Stack, RecordsNothingForValuesFromTheHost) {
  if (test::on_gpu()) GTEST_SKIP() << "its values are not on the host";
  const Tensor grid = of({1, 2, 3, 4}).view({2, 2});
  float users[] = {5, 6};
  const Since since;
  const Tensor batch =
      Stack<TensorExample>().apply_batch({grid[1], grid.t()[1], from_blob(users, {2})}).data;
  users[0] = 0;
  EXPECT_EQ(since(&Stats::ops), 0);
  EXPECT_EQ(values(batch), (Values{3, 4, 2, 4, 5, 6}));
}

TEST(DataLoader, ShuffledBatchesTakeAFewOpsAndNoNewPlan) {
  for (const size_t workers : {0, 2}) {
    const Tensor images = arange(64, kFloat32).view({64, 1, 1, 1}).repeat({1, 1, 2, 2});
    const auto loader = make_data_loader(Images(images).map(Normalize<>(1, 2)).map(Stack<>()),
                                         DataLoaderOptions(16).workers(workers));
    const auto check_epoch = [&] {
      for (const Example<>& batch : *loader) {
        EXPECT_TRUE(equal(batch.data.mean({1, 2, 3}) * 2 + 1, batch.target.to(kFloat32)));
      }
    };
    check_epoch();
    const Since since;
    check_epoch();
    EXPECT_EQ(since(&Stats::plans_compiled), 0);
    const Since alone;
    for (const Example<>& batch : *loader) EXPECT_EQ(batch.data.size(0), 16);
    if (!test::on_gpu()) {
      EXPECT_EQ(alone(&Stats::ops), 4 * 3);
    }
  }
}

RANKS_TEST(DataLoader, WorkersWaitForNoCollective, 2) {
  if (join() == 1) test::await_signal("loaded");
  dist::all_reduce(ones({1}));
  if (test::rank() == 1) return;
  const auto loader = make_data_loader(
      Images(ones({32, 1, 2, 2})).map(Normalize<>(1, 2)).map(Stack<>()), with_workers(2));
  EXPECT_EQ(std::distance(loader->begin(), loader->end()), 32);
  test::send_signal("loaded");
}

}  // namespace
}  // namespace tarry::data
