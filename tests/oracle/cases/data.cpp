#include "tests/oracle/suite.h"

namespace oracle {
namespace {

namespace datasets = torch::data::datasets;
using namespace torch::data::samplers;
using namespace torch::data::transforms;
using torch::data::DataLoaderOptions;
using torch::data::Example;
using torch::data::make_data_loader;
using torch::data::TensorExample;
using Examples = std::vector<Example<>>;

struct Pairs : torch::data::Dataset<Pairs> {
  Pairs(Tensor data, Tensor target) : data(std::move(data)), target(std::move(target)) {}
  Example<> get(size_t index) override { return {data[index], target[index]}; }
  std::optional<size_t> size() const override { return data.size(0); }

  Tensor data, target;
};

struct Counting : datasets::StreamDataset<Counting, std::vector<double>> {
  std::vector<double> get_batch(size_t size) override { return {double(size), double(++calls)}; }
  std::optional<size_t> size() const override { return std::nullopt; }

  int calls = 0;
};

struct Countdown : datasets::StatefulDataset<Countdown, int> {
  std::optional<int> get_batch(size_t size) override {
    return left > 0 ? std::optional(left -= static_cast<int>(size)) : std::nullopt;
  }
  std::optional<size_t> size() const override { return std::nullopt; }
  void reset() override { left = 7; }
  void save(torch::serialize::OutputArchive& /*archive*/) const override {}
  void load(torch::serialize::InputArchive& /*archive*/) override {}

  int left = 0;
};

struct Doubled : Normalize<> {
  using Normalize::Normalize;
  Tensor operator()(Tensor input) override { return 2 * Normalize::operator()(input); }
};

void add(Results& all, const Example<>& batch) { all.append(std::tuple(batch.data, batch.target)); }
void add(Results& all, const TensorExample& batch) { all.append(batch.data); }
template <typename Batch>
void add(Results& all, const Batch& batch) {
  all.append(batch);
}

template <typename Loader>
Results epochs(const Loader& loader, int count = 1) {
  Results all("");
  for (int epoch = 0; epoch < count; ++epoch) {
    for (auto& batch : *loader) add(all, batch);
  }
  return all;
}

template <typename Dataset>
Results in_order(Dataset dataset, DataLoaderOptions options) {
  return epochs(make_data_loader<SequentialSampler>(std::move(dataset), options));
}

Results stacked(const std::vector<Tensor>& pieces) {
  return Stack<TensorExample>().apply_batch({pieces.begin(), pieces.end()}).data;
}

// The rest of an epoch, with -1 after each batch.
template <typename Kind>
std::vector<double> drawn(Kind&& sampler, size_t batch_size = 2) {
  std::vector<double> all;
  while (const auto batch = sampler.next(batch_size)) {
    all.insert(all.end(), batch->begin(), batch->end());
    all.push_back(-1);
  }
  return all;
}

template <typename Kind>
Kind resumed(Kind first, Kind second) {
  first.next(2);
  std::stringstream file;
  torch::save(first, file);
  torch::load(second, file);
  return second;
}

DistributedRandomSampler at_epoch(size_t epoch) {
  DistributedRandomSampler sampler(10, 2, 1);
  sampler.set_epoch(epoch);
  sampler.reset();
  return sampler;
}

}  // namespace

SUITE(data) {
  constexpr int kSome = kF32 | kI64 | kStrided | kExpanded;
  suite.given({data({3, 2, 1, 2}), indices({3}, 9)});
  CASE(in_order(Pairs(a, b).map(Stack<>()), 2)).only(kEvery & ~kZeroDim);
  CASE(in_order(Pairs(a.detach() * 2, b + 1).map(Stack<>()), 2)).only(kSome);
  CASE(in_order(Pairs(a, b).map(Stack<>()), DataLoaderOptions(2).drop_last(true))).only(kF32);
  CASE(in_order(Pairs(a, b).map(Normalize<>(0.5, 2)).map(Stack<>()), 2)).only(kSome | kF64);
  CASE(in_order(Pairs(a.detach(), b).map(Normalize<>({1, 2}, {3, 4})).map(Stack<>()), 2))
      .only(kSome | kF64 | kBf16);
  CASE(in_order(Pairs(a.detach().flatten(1), b).map(Normalize<>(1, 2)).map(Stack<>()), 3))
      .only(kF32);
  CASE(in_order(Pairs(a.detach(), b).map(BatchLambda<Examples, Tensor>([](Examples all) {
    return all.back().data.sum();
  })),
                2))
      .only(kF32);
  CASE(in_order(Pairs(a.detach(), b).map(Normalize<>({1, 2, 3}, 1)).map(Stack<>()), 2)).only(kF32);
  CASE(in_order(Pairs(a.detach(), b).map(Doubled(0.5, 2)).map(Stack<>()), 3)).only(kF32);
  CASE(in_order(Pairs(a.detach(), b)
                    .map(Normalize<>(0.5, 2))
                    .map(TensorLambda<>([](Tensor x) { return x.mul_(3); }))
                    .map(Stack<>()),
                3))
      .only(kF32);
  CASE(in_order(
           Pairs(a, b)
               .map(Lambda<Example<>, TensorExample>([](Example<> x) { return x.data + x.target; }))
               .map(Stack<TensorExample>()),
           2))
      .only(kF32);
  CASE(in_order(Pairs(a, b).map(Collate<Example<>>(
                    [](Examples all) { return Example(all.back().data * 1, all[0].target * 1); })),
                2))
      .only(kF32);
  CASE(in_order(datasets::TensorDataset(a).map(Stack<TensorExample>()), 2)).only(kSome);
  CASE(in_order(datasets::TensorDataset({a[1], a[0]}).map(Stack<TensorExample>()), 5)).only(kF32);
  CASE(in_order(datasets::make_shared_dataset<Pairs>(a.detach(), b).map(Stack<>()),
                DataLoaderOptions(1).workers(2)))
      .only(kF32)
      .reads();
  CASE(epochs(make_data_loader(Pairs(a.detach() + 1, b).map(Stack<>()),
                               DistributedRandomSampler(3, 2, 1), 2),
              2))
      .only(kF32);

  suite.given({data({4, 2}), data({2})});
  STEPS(a = a.detach() * 2; return stacked({a[3], a[0], a[3]});).only(kSome | kBool);
  STEPS(a = a.detach() * 2; const Results all = stacked({a[0], a[1], a[2], a[3]}); a.zero_();
        return all;)
      .only(kF32);
  STEPS(a = a.detach() * 2; return stacked({a[0], a[1], a[1], a[3]});).only(kF32);
  STEPS(a = a.detach().flatten() * 2; return stacked({a.narrow(0, 1, 2), a.narrow(0, 4, 2)});)
      .only(kF32);
  CASE(stacked({a[0].detach(), b.detach()})).only(kSome | kMixed);
  CASE(stacked({a.detach(), b.detach()})).only(kF32);
  CASE(stacked({}));

  suite.given({});
  CASE(epochs(make_data_loader(Counting(), StreamSampler(7), 3), 2));
  CASE(
      epochs(make_data_loader(Counting(), StreamSampler(7), DataLoaderOptions(3).drop_last(true))));
  CASE(epochs(make_data_loader(Countdown(), 3), 2));
  CASE(epochs(make_data_loader(
      Countdown().map(BatchLambda<int, double>([](int x) { return x / 2.0; })), 3)));

  CASE(drawn(SequentialSampler(5)));
  CASE(drawn(SequentialSampler(0)));
  STEPS(SequentialSampler sampler(5); sampler.next(2); sampler.reset(3); return drawn(sampler););
  STEPS(RandomSampler sampler(9); sampler.reset(6); auto all = drawn(sampler, 4);
        std::sort(all.begin(), all.end()); return all;);
  CASE(drawn(DistributedSequentialSampler(10, 3, 2)));
  CASE(drawn(DistributedSequentialSampler(10, 3, 2, false)));
  CASE(drawn(DistributedRandomSampler(10, 3, 2)));
  CASE(drawn(DistributedRandomSampler(10, 3, 1, false)));
  CASE(drawn(at_epoch(3)));
  STEPS(auto sampler = at_epoch(1); sampler.reset(7); sampler.next(1);
        return std::tuple(sampler.index(), sampler.epoch()););
  CASE(drawn(resumed(SequentialSampler(5), SequentialSampler(5)))).reads();
  CASE(drawn(resumed(DistributedSequentialSampler(9, 2, 1), {9, 2, 1}))).reads();
  CASE(drawn(resumed(at_epoch(4), at_epoch(0)))).reads();
  CASE(resumed(StreamSampler(5), StreamSampler(5)).next(9)->size()).reads();
}

}  // namespace oracle
