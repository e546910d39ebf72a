// Trains a small convolutional network on Fashion-MNIST. It uses LibTorch's API alone, so it builds
// against either library. Debian's dataset-fashion-mnist has the data:
//
//   cp -r /usr/share/datasets/fashion-mnist data && gunzip data/*.gz
//   fashion_mnist data [EPOCHS]
#include <torch/torch.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

namespace nn = torch::nn;
using torch::data::datasets::MNIST;

constexpr int kDefaultEpochs = 3;
constexpr int64_t kBatchSize = 64;
constexpr int64_t kTestBatchSize = 500;

// Of the training images' pixels.
constexpr double kMean = 0.286;
constexpr double kDeviation = 0.353;

nn::Sequential make_network() {
  nn::Sequential network;
  int64_t channels = 1;
  for (const int64_t filters : {16, 32}) {
    network->push_back(nn::Conv2d(nn::Conv2dOptions(channels, filters, 3).padding(1).bias(false)));
    network->push_back(nn::BatchNorm2d(filters));
    network->push_back(nn::ReLU());
    network->push_back(nn::MaxPool2d(2));
    channels = filters;
  }
  network->push_back(nn::Flatten());
  network->push_back(nn::Linear(channels * 7 * 7, 128));
  network->push_back(nn::ReLU());
  network->push_back(nn::Linear(128, 10));
  return network;
}

auto make_loader(const std::string& folder, MNIST::Mode mode, int64_t batch_size) {
  auto dataset = MNIST(folder, mode)
                     .map(torch::data::transforms::Normalize<>(kMean, kDeviation))
                     .map(torch::data::transforms::Stack<>());
  return torch::data::make_data_loader(std::move(dataset), batch_size);
}

// Returns the mean loss.
template <typename Loader>
double train(nn::Sequential& network, Loader& loader, torch::optim::Optimizer& optimizer,
             torch::Device device) {
  network->train();
  torch::Tensor total = torch::zeros({}, device);
  int64_t count = 0;
  for (auto& batch : loader) {
    optimizer.zero_grad();
    const torch::Tensor scores = network->forward(batch.data.to(device));
    const torch::Tensor loss = nn::functional::cross_entropy(scores, batch.target.to(device));
    total += loss.detach() * scores.size(0);
    count += scores.size(0);
    loss.backward();
    optimizer.step();
  }
  return total.item<double>() / static_cast<double>(count);
}

template <typename Loader>
double accuracy(nn::Sequential& network, Loader& loader, torch::Device device) {
  const torch::NoGradGuard no_grad;
  network->eval();
  int64_t correct = 0;
  int64_t count = 0;
  for (auto& batch : loader) {
    const torch::Tensor guesses = network->forward(batch.data.to(device)).argmax(1);
    const torch::Tensor hits = guesses == batch.target.to(device);
    correct += hits.sum().item<int64_t>();
    count += hits.size(0);
  }
  return static_cast<double>(correct) / static_cast<double>(count);
}

void run(const std::string& folder, int64_t epochs) {
  torch::manual_seed(1);
  const torch::Device device = torch::cuda::is_available() ? torch::kCUDA : torch::kCPU;
  auto training = make_loader(folder, MNIST::Mode::kTrain, kBatchSize);
  auto testing = make_loader(folder, MNIST::Mode::kTest, kTestBatchSize);
  nn::Sequential network = make_network();
  network->to(device);
  torch::optim::Adam optimizer(network->parameters(), torch::optim::AdamOptions(1e-3));

  for (int epoch = 1; epoch <= epochs; ++epoch) {
    const auto start = std::chrono::steady_clock::now();
    const double loss = train(network, *training, optimizer, device);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    std::printf("epoch %d  loss %.4f  test accuracy %.2f%%  trained in %.2f s\n", epoch, loss,
                100 * accuracy(network, *testing, device), time.count());
    std::fflush(stdout);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const int64_t epochs = argc == 3 ? std::strtol(argv[2], nullptr, 10) : kDefaultEpochs;
  if (argc < 2 || argc > 3 || epochs < 1) {
    std::fprintf(stderr, "usage: fashion_mnist FOLDER [EPOCHS]\n");
    return 2;
  }
  try {
    run(argv[1], epochs);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "fashion_mnist: %s\n", error.what());
    return 1;
  }
}
