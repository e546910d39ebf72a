#include "tests/oracle/suite.h"

namespace oracle {
namespace {

using torch::MemoryFormat;

// For a tensor whose values are not defined.
Results layout_of(const Tensor& tensor) {
  return std::tuple(torch::zeros_like(tensor), tensor.strides(), tensor.requires_grad());
}

// from_blob is for the CPU alone.
Tensor like(const Tensor& model, const Tensor& on_cpu) { return on_cpu.to(model.device()); }

}  // namespace

// clang-format off
SUITE(factories) {
  constexpr int kDtypes = kF32 | kF64 | kBf16 | kI64 | kBool;
  constexpr int kReals = kF32 | kF64 | kBf16;

  suite.given({data({2, 3})});
  CASE(torch::zeros_like(a));
  CASE(torch::ones_like(a));
  CASE(torch::full_like(a, 2.5));
  CASE(layout_of(torch::empty_like(a))).only(kEvery & ~kEmpty);
  CASE(torch::zeros_like(a, torch::kInt32)).only(kF32 | kStrided);
  CASE(layout_of(torch::ones_like(a.t(), {}, MemoryFormat::Contiguous))).only(kF32);
  CASE(layout_of(torch::full_like(a.t(), 1, {}, MemoryFormat::Preserve))).only(kF32);
  CASE(layout_of(torch::zeros_like(a, {}, MemoryFormat::ChannelsLast))).only(kF32);
  CASE(torch::ones_like(a, torch::requires_grad()).requires_grad()).only(kDtypes);
  CASE(torch::clone(a));
  CASE(a.clone());
  CASE(torch::detach(a));
  CASE(a.detach());
  CASE(a.new_zeros({3, 1})).only(kDtypes);
  CASE(a.new_ones({2}, torch::kInt16)).only(kF32);
  CASE(a.new_full({}, -2.5)).only(kDtypes);
  CASE(layout_of(a.new_empty({2, 2}))).only(kDtypes);

  CASE(torch::zeros({2, 0}, a.options())).only(kDtypes);
  CASE(torch::ones({}, a.options())).only(kDtypes);
  CASE(torch::ones({-1})).only(kF32);
  CASE(std::tuple(torch::full({2}, 1.5), torch::full({2}, 3), torch::full({2}, true))).only(kF32);
  CASE(torch::full({2}, 300, torch::kUInt8)).only(kF32);
  CASE(torch::full({2}, 1e6, torch::kFloat16)).only(kF32);
  CASE(torch::scalar_tensor(3, a.options())).only(kDtypes);
  CASE(torch::scalar_tensor(3)).only(kF32);
  CASE(layout_of(torch::empty({2, 3}, torch::requires_grad()))).only(kF32);
  CASE(layout_of(torch::empty({2, 3, 2, 2}, a.options(), MemoryFormat::ChannelsLast))).only(kF32);
  CASE(layout_of(torch::empty({2, 3, 2, 2}, a.options().memory_format(MemoryFormat::ChannelsLast)))).only(kF32);
  CASE(layout_of(torch::empty_strided({2, 3}, {1, 4}, a.options()))).only(kDtypes);
  CASE(layout_of(torch::empty_strided({2, 3}, {0, 1}, torch::requires_grad()))).only(kF32);
  CASE(torch::empty_strided({2, 3}, {1})).only(kF32);

  CASE(torch::tensor({{1.5, -2.0}, {0.25, 4.0}})).only(kF32);
  CASE(std::tuple(torch::tensor({1, 2}), torch::tensor({true, false}), torch::tensor(2.5F))).only(kF32);
  CASE(torch::tensor(std::vector<int64_t>{3, 0}, a.options())).only(kDtypes);
  CASE(torch::tensor({{1, 2}, {3}})).only(kF32);
  CASE(torch::tensor({1, 2}, torch::requires_grad())).only(kF32);
  STEPS(static float own[] = {1, 2, 3, 4}; return like(a, torch::from_blob(own, {2, 2}));).reads().only(kF32);
  STEPS(static int own[] = {1, 2, 3, 4};
        return like(a, torch::from_blob(own, {2, 2}, {1, 2}, torch::kInt32));).reads().only(kF32);

  CASE(torch::arange(4, a.options())).only(kDtypes);
  CASE(std::tuple(torch::arange(3), torch::arange(2.5), torch::arange(-1, 2), torch::arange(0))).only(kF32);
  CASE(std::tuple(torch::arange(5, 0, -2), torch::arange(0, 1, 0.3), torch::arange(1, 1, 2))).only(kF32);
  CASE(torch::arange(0, 3, 0)).only(kF32);
  CASE(torch::arange(0, 3, -1)).only(kF32);
  CASE(torch::range(1, 4, 1, a.options())).only(kDtypes);
  CASE(std::tuple(torch::range(0, 1, 0.25), torch::range(5, 0, -2), torch::range(2, 2, a.options()))).only(kF32);
  CASE(torch::range(3, 1, 1)).only(kF32);
  CASE(torch::linspace(-3, 7, 6, a.options())).only(kDtypes);
  CASE(std::tuple(torch::linspace(2, 5, 1), torch::linspace(2, 5, 0), torch::linspace(1, 0, 4))).only(kF32);
  CASE(torch::linspace(0, 1, -1)).only(kF32);
  CASE(torch::logspace(0, 3, 4, 2, a.options())).only(kDtypes);
  CASE(std::tuple(torch::logspace(-2, 1, 5), torch::logspace(2, 5, 1), torch::logspace(2, 5, 0))).only(kF32);
  CASE(torch::eye(3, a.options())).only(kDtypes);
  CASE(std::tuple(torch::eye(2, 3), torch::eye(0), torch::eye(3, 1))).only(kF32);
  CASE(torch::eye(-1)).only(kF32);

  CASE(torch::hann_window(5, a.options())).only(kDtypes);
  CASE(torch::hamming_window(5, a.options())).only(kReals);
  CASE(torch::blackman_window(6, a.options())).only(kReals);
  CASE(torch::bartlett_window(5, a.options())).only(kReals);
  CASE(std::tuple(torch::hann_window(4, false), torch::hann_window(1), torch::hann_window(0))).only(kF32);
  CASE(std::tuple(torch::hamming_window(4, false, 0.6), torch::hamming_window(4, true, 0.6, 0.3))).only(kF32);
  CASE(std::tuple(torch::blackman_window(5, false), torch::bartlett_window(6, false))).only(kF32);
  CASE(torch::hann_window(-1)).only(kF32);

  suite.given({data({2, 3, 2, 2})});
  CASE(layout_of(torch::empty_like(a, {}, MemoryFormat::ChannelsLast))).only(kF32 | kStrided);
}
// clang-format on

}  // namespace oracle
