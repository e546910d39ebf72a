#include "tests/oracle/suite.h"

namespace oracle {
namespace {

// The device's name is part of what is printed.
std::string shown(const Tensor& tensor) {
  return c10::str(tensor.defined() ? tensor.cpu() : tensor);
}

constexpr int kAnyValues = kF32 | kF64 | kBf16 | kI64 | kBool | kStrided | kNan | kEdges | kInf;

}  // namespace

// clang-format off
SUITE(printing) {
  for (const Sizes& sizes : {Sizes{3}, {2, 3}, {2, 1, 2}, {2, 2, 1, 2}, {2, 14}, {2, 1, 30}}) {
    suite.given({data(sizes)});
    CASE(shown(a)).reads();
  }
  for (const Sizes& sizes : {Sizes{}, {2}, {2, 2}, {2, 2, 2}, {1, 12}}) {
    suite.given({positive(sizes)});
    CASE(shown(a)).reads().only(kAnyValues);
    CASE(shown(a * 16)).reads().only(kF64);
    CASE(shown(a * 1024.5)).reads().only(kF64);
    CASE(shown(a * -123456.7)).reads().only(kF64);
    CASE(shown(a * 1e7)).reads().only(kF64);
    CASE(shown(a * 1e12)).reads().only(kF64);
    CASE(shown(a * 1e120)).reads().only(kF64);
    CASE(shown(a / 16)).reads().only(kF64);
    CASE(shown(a / 32)).reads().only(kF64);
    CASE(shown(a / 8192)).reads().only(kF64);
    CASE(shown(a * 0)).reads().only(kF64);
    CASE(shown(a / 0)).reads().only(kF64);
  }

  suite.given({});
  CASE(shown(torch::tensor({0.00001, 5.5}))).reads();
  CASE(shown(torch::tensor({0.0001, 0.5}, torch::kFloat64))).reads();
  CASE(shown(torch::tensor({0.0, 0.05}))).reads();
  CASE(shown(torch::tensor({0.0, 123456.5}))).reads();
  CASE(shown(torch::tensor({0.5, 1e-9, 0.0}))).reads();
  CASE(shown(torch::tensor({1, 100000}))).reads();
  CASE(shown(torch::tensor({1, 999999999}))).reads();
  CASE(shown(torch::tensor({1, 1000000000}))).reads();
  CASE(shown(torch::tensor({{-1, 1234567}}))).reads();
  CASE(shown(torch::tensor(123456789))).reads();
  CASE(shown(torch::arange(60).view({2, 30}))).reads();
  CASE(shown(torch::ones({2}, torch::kUInt8)) + shown(torch::ones({2}, torch::kHalf))).reads();
  CASE(shown(Tensor()));
  CASE(c10::str(std::vector<int64_t>{1, 2}, std::pair(1, 2.5), std::vector<int>(101, 1)));
  CASE(c10::str(std::fixed, std::setprecision(2), torch::tensor({0.5, 0.25}).cpu(), 0.125)).reads();
  CASE(c10::str(torch::kFloat32, torch::kInt64, torch::kBool, torch::kCUDA, torch::kStrided));
  CASE(c10::str(torch::Device("cuda:1"), torch::Device(torch::kCPU), at::MemoryFormat::ChannelsLast));
  CASE(c10::str(at::Scalar(2.5), ' ', at::Scalar(3), ' ', at::Scalar(true), ' ', at::Scalar(1e20)));
  CASE(c10::str(torch::ones({2, 3}).sizes(), torch::ones({}).sizes()));
  CASE(c10::str(torch::ones({1}).dtype(), torch::ones({1}, torch::kLong).dtype(),
                torch::ones({1}, torch::kBFloat16).dtype(), torch::ones({1}, torch::kByte).dtype()));
  CASE(c10::str(torch::TensorOptions()));
  CASE(c10::str(torch::dtype(torch::kFloat64).device("cuda:0").requires_grad(true)
                    .memory_format(at::MemoryFormat::Contiguous)));
  CASE(c10::str(torch::ones({1}, torch::kCPU).options()));
  CASE(torch::ones({1}, torch::kCPU).toString());
}
// clang-format on

}  // namespace oracle
