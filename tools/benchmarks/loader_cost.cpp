// usage: loader_cost MNIST_FOLDER
//
// The CPU time, over all threads, of loading and reading one shuffled batch of 64 images. It builds
// against LibTorch too.
#include <torch/torch.h>

#include <ctime>

namespace {

namespace data = torch::data;

template <typename Dataset>
void measure(const char* name, const Dataset& dataset, size_t workers) {
  const auto loader = data::make_data_loader(dataset, data::DataLoaderOptions(64).workers(workers));
  std::vector<double> epochs;
  for (int epoch = 0; epoch < 5; ++epoch) {
    const std::clock_t start = std::clock();
    int batches = 0;
    for (const data::Example<>& batch : *loader) {
      batch.data[0][0][0][0].item<float>();
      batch.target[0].item<int64_t>();
      ++batches;
    }
    epochs.push_back(1e6 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / batches);
  }
  std::sort(epochs.begin(), epochs.end());
  std::printf("%-20s %zu workers %6.0f us\n", name, workers, epochs[epochs.size() / 2]);
}

}  // namespace

int main(int argc, char** argv) try {
  TORCH_CHECK(argc == 2, "usage: loader_cost MNIST_FOLDER");
  torch::set_num_threads(1);
  data::datasets::MNIST images(argv[1]);
  const data::transforms::Stack<> stack;
  const data::transforms::Normalize<> normalize(0.5, 0.25);
  const data::transforms::TensorLambda<> shift([](const torch::Tensor& x) { return x * 2 - 1; });
  for (const size_t workers : {0, 2}) {
    measure("Stack", images.map(stack), workers);
    measure("Normalize, Stack", images.map(normalize).map(stack), workers);
    measure("TensorLambda, Stack", images.map(shift).map(stack), workers);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
