#include <fstream>
#include <sstream>

#include "tests/support/scratch.h"
#include "tests/sync/points/quiet.h"

namespace tarry {
namespace {

// Writing the file reads nothing as long as all that it holds came from the host.
template <typename Saved>
void save_and_load(Saved saved) {
  serialize::OutputArchive output;
  saved.save(output);
  std::stringstream file;
  output.save_to(file);
  serialize::InputArchive input;
  input.load_from(file);
  saved.load(input);
}

template <typename Optimizer>
void save_and_load_optimizer() {
  Optimizer optimizer({ones({2}, requires_grad())}, 0.1);
  optimizer.state().clear();
  save_and_load(std::move(optimizer));
}

TEST(Quiet, ArchivesOfOptimizersAndSamplers) {
  expect_quiet([] {
    save_and_load_optimizer<optim::SGD>();
    save_and_load_optimizer<optim::Adam>();
    save_and_load_optimizer<optim::AdamW>();
    save_and_load_optimizer<optim::RMSprop>();
    save_and_load_optimizer<optim::Adagrad>();
    save_and_load_optimizer<optim::LBFGS>();
    save_and_load(data::samplers::SequentialSampler(4));
    save_and_load(data::samplers::RandomSampler(4));
    save_and_load(data::samplers::StreamSampler(4));
    save_and_load(data::samplers::DistributedRandomSampler(4));
    save_and_load(data::samplers::DistributedSequentialSampler(4));
  });
}

TEST(Quiet, AnEpochWithoutWorkers) {
  expect_quiet([] {
    using namespace std::string_view_literals;
    const test::Scratch folder;
    std::ofstream(folder / "train-images-idx3-ubyte") << "\0\0\10\3\0\0\0\2\0\0\0\1\0\0\0\1AB"sv;
    std::ofstream(folder / "train-labels-idx1-ubyte") << "\0\0\10\1\0\0\0\2\3\4"sv;
    data::datasets::MNIST digits(folder / "");
    digits.get(0);
    const auto loader = data::make_data_loader(
        digits.map(data::transforms::Normalize<>(0, 2)).map(data::transforms::Stack<>()), 2);
    EXPECT_EQ(std::distance(loader->begin(), loader->end()), 1);

    data::samplers::DistributedSequentialSampler sampler(4);
    sampler.reset();
    const data::WorkerException error(std::make_exception_ptr(Error("")));
  });
}

}  // namespace
}  // namespace tarry
