// Saving and loading, and what a failure leaves behind. tests/exchange has other libraries' files.
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <thread>

#include "tests/support/scratch.h"
#include "tests/support/tensors.h"

namespace tarry {
namespace {

namespace fs = std::filesystem;
using serialize::InputArchive;
using serialize::OutputArchive;
using serialize::StateDict;

nn::Sequential network(int64_t outputs = 2) {
  return nn::Sequential(nn::Linear(2, 3), nn::ReLU(), nn::Linear(3, outputs));
}

Values state_of(const nn::Sequential& module) {
  Values all;
  for (const auto& item : module->state_dict()) {
    for (const double value : values(*item)) all.push_back(value);
  }
  return all;
}

template <typename Value>
std::string saved(const Value& value) {
  std::ostringstream stream;
  save(value, stream);
  return stream.str();
}

template <typename Value>
auto loading(Value& value, std::string bytes) {
  return [&value, bytes = std::move(bytes)] { load(value, bytes.data(), bytes.size()); };
}

Values values_in(const std::string& filename) {
  Tensor tensor;
  load(tensor, filename);
  return values(tensor);
}

TEST(Checkpoints, TravelThroughStreamsAndCallbacks) {
  std::stringstream stream;
  save({of({1, 2}), of({3})}, stream);
  std::vector<Tensor> list;
  load(list, stream, kCPU);
  ASSERT_EQ(list.size(), 2);
  EXPECT_EQ(values(list[1]), Values{3});

  std::string bytes;
  save(of({4}), [&](const void* data, size_t size) {
    bytes.append(static_cast<const char*>(data), size);
    return size;
  });
  Tensor tensor;
  const auto reader = [&](uint64_t at, void* to, size_t count) {
    return bytes.copy(static_cast<char*>(to), count, at);
  };
  load(tensor, reader, [&] { return bytes.size(); });
  EXPECT_EQ(values(tensor), Values{4});

  // A stream that cannot seek.
  struct Pipe : std::streambuf {
    explicit Pipe(std::string& text) { setg(text.data(), text.data(), text.data() + text.size()); }
  } pipe(bytes);
  std::istream piped(&pipe);
  load(list, piped);
  EXPECT_EQ(values(list.at(2)), Values{4});
}

TEST(Checkpoints, ReportStreamsThatFail) {
  Tensor tensor = of({1});
  std::fstream closed("/nonexistent/file");
  EXPECT_THAT([&] { save(tensor, closed); }, throws("[save] cannot write the stream: it is not"));
  EXPECT_THAT([&] { load(tensor, closed); }, throws("[load] cannot read the stream: it is not"));
  EXPECT_THAT([&] { save(tensor, [](const void*, size_t) { return size_t{1}; }); },
              throws("the writer took 1 of"));
  EXPECT_THAT([&] { load(tensor, "/nonexistent/file"); },
              throws("cannot read /nonexistent/file: No such file"));
  EXPECT_THAT([&] { load(tensor, "/"); }, throws("not a regular file"));
}

TEST(Checkpoints, LoadingKeepsHandlesAndOptimizersWorking) {
  const nn::Sequential source = network();
  nn::Sequential target = network();
  const Tensor bias = target->parameters().back();
  optim::SGD optimizer(target->parameters(), optim::SGDOptions(1));
  loading(target, saved(source))();
  EXPECT_EQ(state_of(target), state_of(source));
  target->forward(ones({1, 2})).sum().backward();
  optimizer.step();
  EXPECT_EQ(values(bias), values(source->parameters().back() - 1));
}

TEST(Checkpoints, ArchivesSayWhatIsWrongWithAKey) {
  OutputArchive inner;
  inner("step", IValue(1));
  OutputArchive outer;
  outer("inner", inner);
  inner("step", IValue(2));
  std::stringstream stream;
  outer.save_to(stream);

  InputArchive archive;
  archive.load_from(stream);
  IValue step;
  Tensor tensor;
  EXPECT_FALSE(archive.try_read("inner", step));
  archive("inner", archive);
  archive("step", step);
  EXPECT_EQ(step.toInt(), 2);
  EXPECT_FALSE(archive.try_read("step", tensor));
  EXPECT_THAT([&] { archive("step", tensor); },
              throws("'inner.step' in the stream is of kind Int"));
  EXPECT_THAT([&] { archive("rate", step); }, throws("there is no 'inner.rate' in the stream"));
}

TEST(Checkpoints, RefuseWhatCannotBeSaved) {
  EXPECT_THAT([] { saved(Tensor()); }, throws("is undefined"));
  EXPECT_THAT([] { pickle_save(Tensor()); }, throws("is undefined"));
  IValue deep;
  for (int i = 0; i < 101; ++i) deep = GenericList{deep};
  EXPECT_THAT([&] { pickle_save(deep); }, throws("nests more than 100 deep"));
}

TEST(Checkpoints, AMismatchLeavesTheModuleAsItWas) {
  nn::Sequential target = network();
  const Values before = state_of(target);
  EXPECT_THAT(loading(target, saved(network(5))),
              throws("'2.weight' in the archive is f32[5, 3], but the module's is f32[2, 3]"));
  EXPECT_THAT(loading(target, saved(nn::Sequential(nn::Linear(2, 3)))), throws("there is no '2'"));
  const nn::Sequential doubles = network();
  doubles[2]->to(kFloat64);
  EXPECT_THAT(loading(target, saved(doubles)), throws("is f64[2, 3], but the module's is f32"));
  EXPECT_EQ(state_of(target), before);

  Tensor integers = arange(2);
  EXPECT_THAT(loading(integers, saved(of({1}))), throws("holds f32, but the tensor to load it"));
  std::vector<Tensor> list;
  EXPECT_THAT(loading(list, saved(target)), throws("is of kind Archive, but a tensor was asked"));
}

TEST(Checkpoints, OverridesAreCalledAndUndone) {
  struct Counted : nn::Module {
    void save(OutputArchive& archive) const override {
      Module::save(archive);
      if (count > 0) archive.write("count", IValue(count));
    }
    void load(InputArchive& archive) override {
      Module::load(archive);
      IValue value;
      archive.read("count", value);
      count = value.toInt();
    }
    Tensor table = register_buffer("table", empty({0}));
    int64_t count = 0;
  };
  const auto source = std::make_shared<Counted>();
  auto target = std::make_shared<Counted>();
  source->table.set_data(of({1, 2}));
  EXPECT_THAT(loading(target, saved(source)), throws("there is no 'count'"));
  EXPECT_EQ(target->table.numel(), 0);
  source->count = 3;
  loading(target, saved(source))();
  EXPECT_EQ(values(target->table), (Values{1, 2}));
  EXPECT_EQ(target->count, 3);
}

TEST(Checkpoints, DamageIsRefusedOrHarmless) {
  const nn::Sequential source(nn::Linear(2, 1));
  const std::string bytes = saved(source);
  nn::Sequential target(nn::Linear(2, 1));
  const StateDict start = target->state_dict();
  const Values before = state_of(target);
  for (size_t at = 0; at < bytes.size(); ++at) {
    EXPECT_THROW(loading(target, bytes.substr(0, at))(), Error) << at;
    std::string damaged = bytes;
    damaged[at] ^= 0x14;
    try {
      loading(target, damaged)();
      ASSERT_EQ(state_of(target), state_of(source)) << at;
      for (const auto& item : target->named_parameters()) item->set_data(start[item.key()]);
    } catch (const Error&) {
      ASSERT_EQ(state_of(target), before) << at;
    }
  }
  EXPECT_THAT(loading(target, bytes.substr(0, 500)), throws("it is truncated or corrupt"));
}

TEST(StateDicts, AreCopiedInAndConverted) {
  const nn::Sequential source = network();
  const nn::Sequential target = network();
  target->to(kFloat64);
  target->load_state_dict(source->state_dict());
  EXPECT_EQ(state_of(target), state_of(source));
  EXPECT_EQ(target->parameters()[0].scalar_type(), kFloat64);
  EXPECT_TRUE(target->parameters()[0].requires_grad());
}

TEST(StateDicts, MustFit) {
  const nn::Sequential target = network();
  const Values before = state_of(target);
  EXPECT_THAT([&] { target->load_state_dict(network(5)->state_dict(), /*strict=*/false); },
              throws("wrong sizes: 2.weight is f32[5, 3] and not f32[2, 3], 2.bias"));
  StateDict state = network()->state_dict();
  state.erase("0.bias");
  state.insert("extra", ones({}));
  EXPECT_THAT([&] { target->load_state_dict(state); },
              throws("missing: 0.bias; unexpected: extra"));
  EXPECT_EQ(state_of(target), before);

  const nn::IncompatibleKeys keys = target->load_state_dict(state, /*strict=*/false);
  EXPECT_THAT(keys.missing_keys, testing::ElementsAre("0.bias"));
  EXPECT_THAT(keys.unexpected_keys, testing::ElementsAre("extra"));
  EXPECT_EQ(values(target->parameters()[0]), values(state["0.weight"]));
}

// As a full disk would, it fails writes part of the way through.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_ = {};
};

TEST(Saving, ThatFailsLeavesTheOldFileAndNoOther) {
  const test::Scratch scratch;
  const std::string path = scratch / "model";
  save(of({1}), path);
  const StateDict large = {{"x", ones({1 << 20})}};
  {
    const FileSizeLimit limit(1 << 21);
    EXPECT_THAT([&] { save(large["x"], path); }, throws("File too large"));
    EXPECT_THAT([&] { serialize::write_state_dict(large, path); }, throws("File too large"));
    EXPECT_THAT([&] { serialize::write_safetensors(large, path); }, throws("File too large"));
  }
  EXPECT_THAT([&] { save(of({1, 2}).index_select(0, tensor({5})), path); }, throws("index"));
  EXPECT_THAT([&] { save(of({1}), scratch / "no/folder"); }, throws("No such file"));
  EXPECT_EQ(values_in(path), Values{1});
  EXPECT_THAT(scratch.names(), testing::ElementsAre("model"));
}

TEST(Saving, KeepsLinksPermissionsAndPipes) {
  const test::Scratch scratch;
  fs::create_symlink("model", scratch / "latest");
  save(of({1}), scratch / "latest");
  const fs::perms chosen = fs::perms::owner_all | fs::perms::group_write;
  fs::permissions(scratch / "model", chosen);
  save(of({2}), scratch / "latest");
  EXPECT_TRUE(fs::is_symlink(scratch / "latest"));
  EXPECT_EQ(fs::status(scratch / "model").permissions(), chosen);
  EXPECT_EQ(values_in(scratch / "model"), Values{2});

  ASSERT_EQ(mkfifo((scratch / "pipe").c_str(), 0600), 0);
  const std::jthread writer([&] { save(of({3}), scratch / "pipe"); });
  std::ifstream pipe(scratch / "pipe");
  Tensor tensor;
  load(tensor, pipe);
  EXPECT_EQ(values(tensor), Values{3});
  EXPECT_TRUE(fs::is_fifo(scratch / "pipe"));
}

TEST(Saving, ReachesAFileThatHasNoName) {
  const int file = memfd_create("checkpoint", MFD_CLOEXEC);
  const std::string path = "/proc/self/fd/" + std::to_string(file);
  save(zeros(1000), path);
  save(of({1, 2}), path);
  Tensor loaded;
  load(loaded, path);
  EXPECT_EQ(values(loaded), (Values{1, 2}));
  close(file);
}

TEST(Checkpoints, TieOnlyTheParametersThatTheModuleTies) {
  const auto pair = [](bool tied) {
    const auto module = std::make_shared<nn::Module>();
    const Tensor first = module->register_parameter("a", ones({2}));
    module->register_parameter("b", tied ? first.detach() : zeros({2}));
    return module;
  };
  for (const bool tied : {false, true}) {
    auto module = pair(tied);
    loading(module, saved(pair(true)))();
    module->parameters()[0].data().fill_(5);
    EXPECT_EQ(values(module->parameters()[1]), tied ? Values({5, 5}) : Values({1, 1}));
  }
}

}  // namespace
}  // namespace tarry
