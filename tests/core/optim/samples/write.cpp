// Built against LibTorch 2.13 and run in this folder, it writes the samples, and prints where the
// parameter is after each optimizer's second and third steps.
#include <torch/torch.h>

namespace {

template <typename Optimizer, typename Options>
void write(const std::string& path, const Options& options) {
  const torch::Tensor p =
      torch::tensor({1.0, -2.0}, torch::dtype(torch::kFloat64).requires_grad(true));
  Optimizer optimizer(std::vector{p}, options);
  for (int step = 1; step <= 3; ++step) {
    optimizer.step([&] {
      optimizer.zero_grad();
      torch::Tensor loss = p.pow(4).sum();
      loss.backward();
      return loss;
    });
    if (step == 2) torch::save(optimizer, path);
    if (step >= 2) std::printf("%.12g, %.12g\n", p[0].item<double>(), p[1].item<double>());
  }
}

}  // namespace

int main() try {
  using namespace torch::optim;
  write<Adam>("adam.pt", AdamOptions(0.1).betas({0.8, 0.6}).amsgrad(true));
  write<LBFGS>("lbfgs.pt", LBFGSOptions(0.5).max_iter(2).max_eval(9).history_size(2).line_search_fn(
                               "strong_wolfe"));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
